/** Sliders, selects and buttons, as native elements with keyboard and touch support. */

import { appendElement, setText } from "./dom.js";
import { clamp, formatNumber, formatPercent } from "./numbers.js";

/** @import { View } from "./view.js" */

/**
 * @template Value
 * @typedef {{label: string, get: () => Value, set: (value: Value) => void, shown?: () => boolean}} Binding
 */
/**
 * @typedef {object} SliderOptions
 * @property {() => number[]} range
 * @property {number} [step] By default the slider is continuous.
 * @property {() => number} [stretch] The ratio of the slopes at the right and left ends, for an exponential scale.
 * @property {number} [color] The series whose colour the slider takes.
 * @property {(value: number) => string} [formatValue]
 */

const CONTINUOUS_STEPS = 400;

/**
 * Return the value at `fraction` of a slider's length.
 * @type {(fraction: number, track: SliderOptions) => number}
 */
function fractionToValue(fraction, { range, step, stretch }) {
  const [[low, high], rate] = [range(), Math.log(stretch?.() ?? 1)];
  if (fraction >= 1) return high;
  const offset = (high - low) * (rate ? Math.expm1(rate * fraction) / Math.expm1(rate) : fraction);
  return step ? +(low + Math.round(offset / step) * step).toPrecision(12) : low + offset;
}

/** @type {(value: number, track: SliderOptions) => number} */
function valueToFraction(value, { range, stretch }) {
  const [[low, high], rate] = [range(), Math.log(stretch?.() ?? 1)];
  const fraction = clamp((value - low) / (high - low) || 0, 0, 1);
  return rate && fraction < 1 ? Math.log1p(fraction * Math.expm1(rate)) / rate : fraction;
}

/** A row of controls. */
export class Controls {
  /** @param {View<any>} view */
  constructor(view) {
    this.view = view;
    this.row = view.addRow("controls");
  }

  /** @param {Binding<number> & SliderOptions} options */
  addSlider(options) {
    const { label, get, set, range, step, formatValue = step ? String : formatNumber } = options;
    const text = () => (get() === null ? "–" : formatValue(get()));
    const field = this.#addField("label", options);
    field.classList.add("tda-slider");
    field.classList.toggle("tda-continuous", !step);
    const input = appendElement("input", "range", field, { type: "range", "aria-label": label });
    const output = appendElement("span", "output", field);
    const steps = () => (step ? Math.round((range()[1] - range()[0]) / step) : CONTINUOUS_STEPS);
    this.view.listen(input, "input", () =>
      set(fractionToValue(input.valueAsNumber / steps(), options)),
    );
    this.view.onUpdate(() => {
      const fraction = valueToFraction(get(), options);
      input.max = String(steps());
      input.value = String(Math.round(fraction * steps()));
      input.style.setProperty("--tda-fraction", `${100 * fraction}%`);
      input.style.setProperty("--tda-accent", this.view.theme.getColor(options.color ?? 0));
      input.ariaValueText = text();
      setText(output, text());
    });
    return field;
  }

  /**
   * Add mutually exclusive buttons.
   * @template Value
   * @param {Binding<Value> & {choices: [Value, string][]}} options
   */
  addButtonGroup(options) {
    const attributes = { role: "group", "aria-label": options.label };
    const group = appendElement("span", "choice", this.#addField("span", options), attributes);
    return options.choices.map(([value, text]) => {
      const button = this.addButton(text, () => options.set(value), group);
      this.view.onUpdate(() => {
        button.ariaPressed = String(options.get() === value);
      });
      return button;
    });
  }

  /**
   * Add a select element, for many or changing choices.
   * @template Value
   * @param {Binding<Value> & {choices: () => [Value, string][]}} options
   */
  addSelect(options) {
    const { label, choices, get, set } = options;
    const menu = appendElement("select", "menu", this.#addField("label", options), {
      "aria-label": label,
    });
    this.view.listen(menu, "change", () => set(choices()[menu.selectedIndex][0]));
    this.view.onUpdate(() => {
      const texts = choices().map(([, text]) => text);
      if (menu.length !== texts.length || texts.some((text, i) => menu[i].textContent !== text)) {
        menu.replaceChildren(...texts.map((text) => new Option(text)));
      }
      menu.selectedIndex = choices().findIndex(([value]) => value === get());
    });
  }

  /**
   * Add a toggle button.
   * @param {Binding<boolean>} options
   */
  addToggle({ label, get, set }) {
    const button = this.addButton(label, () => set(!get()));
    this.view.onUpdate(() => {
      button.ariaPressed = String(get());
    });
  }

  /** @type {(text: string, action: () => void, parent?: HTMLElement) => HTMLButtonElement} */
  addButton(text, action, parent = this.row) {
    const button = appendElement("button", "button", parent, { type: "button" });
    button.textContent = text;
    this.view.listen(button, "click", () => {
      action();
      this.view.requestPaint();
    });
    return button;
  }

  /** Add a container for related buttons. */
  addGroup() {
    return appendElement("span", "choice", this.row);
  }

  /**
   * Add a slider with a play button, which animates its whole range in `seconds()`.
   * @param {Binding<number> & SliderOptions & {seconds: () => number}} options
   */
  addPlayer(options) {
    const { get, set, seconds } = options;
    let animationId = 0;
    const pause = () => {
      cancelAnimationFrame(animationId);
      animationId = 0;
    };
    /** @type {(fraction: number, previousTime: number) => void} */
    const advance = (fraction, previousTime) => {
      animationId = requestAnimationFrame((now) => {
        const next = Math.min(
          1,
          fraction + clamp((now - previousTime) / 1000, 0.001, 0.1) / seconds(),
        );
        if (fractionToValue(next, options) !== get()) set(fractionToValue(next, options));
        if (next < 1) return advance(next, now);
        pause();
        this.view.requestPaint();
      });
    };
    // At the end of the range, restart from the beginning.
    const play = () => advance(valueToFraction(get(), options) % 1, performance.now());
    const button = this.addButton("", () => (animationId ? pause() : play()));
    button.classList.add("tda-play");
    this.view.onUpdate(() => {
      button.ariaLabel = animationId ? "Pause" : "Play";
    });
    const slider = this.addSlider(options);
    slider.classList.add("tda-wide");
    this.view.listen(slider, "input", pause);
    this.view.signal.addEventListener("abort", pause, { once: true });
  }

  /**
   * @param {"label" | "span"} tag
   * @param {{label: string, shown?: () => boolean}} options
   */
  #addField(tag, { label, shown }) {
    const field = appendElement(tag, "field", this.row);
    appendElement("span", "label", field).textContent = label;
    if (shown) this.view.onUpdate(() => field.toggleAttribute("hidden", !shown()));
    return field;
  }
}

/**
 * Return the binding of a control to the trait `name`.
 * @template State
 * @template {keyof State & string} Name
 * @param {View<State>} view
 * @param {Name} name
 * @param {string} label
 * @returns {Binding<State[Name]>}
 */
export function bindTrait(view, name, label) {
  return {
    label,
    get: () => view.get(name),
    set: (value) => view.edit(/** @type {any} */ ({ [name]: value })),
  };
}

/**
 * Add sliders for `n_neighbors` and `n_centers`, limited to the number of points.
 * @param {Controls} controls
 * @param {() => number} nPoints
 * @param {{k?: () => boolean, c?: () => boolean}} shown
 */
export function addSizeSliders(controls, nPoints, shown = {}) {
  for (const [name, label, isShown] of /** @type {const} */ ([
    ["n_neighbors", "Neighbours k", shown.k],
    ["n_centers", "Centres c", shown.c],
  ])) {
    const binding = bindTrait(controls.view, name, label);
    let maximum = 60;
    const range = () => {
      maximum = Math.max(maximum, binding.get());
      return [1, clamp(nPoints(), 1, maximum)];
    };
    controls.addSlider({ ...binding, range, step: 1, shown: isShown });
  }
}

/** @type {(controls: Controls, shown?: () => boolean) => void} */
export function addTrimmingSlider(controls, shown) {
  const binding = bindTrait(controls.view, "outlier_fraction", "Trimmed");
  controls.addSlider({
    ...binding,
    shown,
    range: () => [0, 0.6],
    step: 0.01,
    formatValue: formatPercent,
  });
}
