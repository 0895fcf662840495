/** One view of a widget: its layout, status messages and paint scheduling. */

import { appendElement, isNotebookShortcut, setText } from "./dom.js";
import { fitToWindow } from "./layout.js";
import { Store } from "./store.js";
import { Theme } from "./theme.js";

/** @import { AnyWidget } from "@anywidget/types" */
/** @import { Marker } from "./theme.js" */

/**
 * An entry of the legend: a named value, or the meaning of a marker.
 * @typedef {{text: string, value?: string, color?: string, marker?: Marker | "line"}} LegendEntry
 */

/** Below this delay, a busy indicator would only flicker. */
const BUSY_INDICATOR_DELAY_MS = 300;
const STATUS_MESSAGES = {
  open: "Waiting for Python… If a cell is running, let it finish or interrupt it.",
  reconnecting:
    "This widget is not connected to its kernel. Reconnecting… If the Jupyter server has " +
    "stopped, start it, reload this page and run the cells again.",
  closed:
    "This widget is no longer live, because its kernel restarted or stopped. " +
    "Run the cells above it, then run its cell again.",
};
/** What each key does in a focused panel, in the order shown. */
const KEYS = {
  Tab: "focus a plot",
  "←↑→↓": "move",
  Space: "grab, drop",
  Enter: "add, remove",
  N: "next point",
  "+ − 0": "zoom",
};

/**
 * The default export of a widget's script. All views of one widget share one store.
 * @template State
 * @param {(view: View<State>) => void} buildView
 * @returns {AnyWidget}
 */
export function defineWidget(buildView) {
  return () => {
    /** @type {Store<State>} */
    let store;
    return {
      initialize({ model, signal }) {
        store = new Store(model, signal);
      },
      render({ el, signal }) {
        buildView(new View(store, el, signal));
      },
    };
  };
}

/** @template State */
export class View {
  /** @type {(() => void)[]} */ #updates = [];
  /** @type {(() => void)[]} */ #paints = [];
  /** @type {(() => boolean)[] | undefined} */ #dependencies;
  #animationId = 0;
  #busyTimer = 0;
  #responseId = "";
  #themeIsStale = true;
  #store;
  #message;
  #status;
  #layoutKey = "";
  #resizeObserver = new ResizeObserver(() => {
    if (this.root.offsetWidth) this.requestPaint();
  });
  /** The keys that the footer lists. Panels add those that they handle. */
  keys = new Set(["Tab", "←↑→↓", "+ − 0"]);

  /**
   * @param {Store<State>} store
   * @param {HTMLElement} parent
   * @param {AbortSignal} signal Aborts when the view is removed.
   */
  constructor(store, parent, signal) {
    this.#store = store;
    this.signal = signal;
    /** @type {Store<State>["get"]} */
    this.get = (name) => this.#read(() => store.get(name));
    this.edit = store.edit.bind(store);
    this.root = appendElement("div", "", parent, { class: "tda" });
    this.listen(this.root, "keydown", (event) => {
      if (!isNotebookShortcut(event)) event.stopPropagation();
    });
    this.theme = new Theme(this.root, this.get("_palette"));
    this.body = appendElement("div", "body", this.root);
    this.#message = appendElement("div", "message", this.root, { role: "alert" });
    this.#status = appendElement("div", "status", this.root, { role: "status" });
    store.subscribe(() => this.#onChange(), signal);
    this.#watchPage();
    this.#onChange();
  }

  /**
   * Call `use` with `_scene`, unless the computation failed.
   * @template Result
   * @param {(scene: State extends {_scene: infer Scene} ? NonNullable<Scene> : never) => Result} use
   */
  withScene(use) {
    const scene = /** @type {View<any>} */ (this).get("_scene");
    return scene ? use(scene) : undefined;
  }

  /**
   * Create state that belongs to this view alone, such as the hovered item.
   * @template Value
   * @param {Value} value
   */
  createLocalState(value) {
    return {
      get: () => this.#read(() => value),
      set: (/** @type {Value} */ next) => {
        if (next !== value) this.requestPaint();
        value = next;
      },
    };
  }

  /**
   * Run `draw`, and return a predicate that is true while the state that it read is unchanged.
   * @type {(draw: () => void) => () => boolean}
   */
  trackDependencies(draw) {
    /** @type {(() => boolean)[]} */
    const dependencies = [];
    this.#dependencies = dependencies;
    try {
      draw();
    } finally {
      this.#dependencies = undefined;
    }
    return () => dependencies.every((isSame) => isSame());
  }

  /** @type {<Value>(get: () => Value) => Value} */
  #read(get) {
    const value = get();
    this.#dependencies?.push(() => get() === value);
    return value;
  }

  /** Add a row of controls or of panels. */
  addRow(/** @type {"controls" | "panels"} */ kind) {
    return appendElement("div", kind, this.body);
  }

  /** Run `update` before each paint, to synchronise a control with the state. */
  onUpdate(/** @type {() => void} */ update) {
    this.#updates.push(update);
  }

  /** Run `paint` once the controls are up to date, and the layout is final. */
  onPaint(/** @type {() => void} */ paint) {
    this.#paints.push(paint);
  }

  /**
   * Add an event listener that is removed with the view.
   * @template {keyof HTMLElementEventMap} Type
   * @param {HTMLElement} target
   * @param {Type} type
   * @param {(event: HTMLElementEventMap[Type]) => void} listener
   */
  listen(target, type, listener) {
    target.addEventListener(type, listener, { signal: this.signal, passive: false });
  }

  /**
   * Add the legend, the usage hint and the list of keys. Call it after adding the panels.
   * @param {() => LegendEntry[]} getLegendEntries
   * @param {() => string} hint
   */
  addFooter(getLegendEntries, hint) {
    const line = appendElement("div", "legend", this.body);
    const caption = appendElement("div", "hint", this.body);
    const keyLine = appendElement("div", "keys", this.body);
    for (const [key, effect] of Object.entries(KEYS).filter(([key]) => this.keys.has(key))) {
      const entry = appendElement("span", "shortcut", keyLine);
      appendElement("kbd", "keycap", entry).textContent = key;
      entry.append(` ${effect}`);
    }
    let shown = "";
    this.onUpdate(() => {
      setText(caption, hint());
      const current = getLegendEntries();
      if (JSON.stringify(current) === shown) return;
      shown = JSON.stringify(current);
      line.replaceChildren();
      for (const entry of current) appendLegendEntry(line, entry);
    });
  }

  /** Paint at the next frame, however many times this is called before then. */
  requestPaint() {
    if (this.signal.aborted) return;
    this.root.ariaBusy = "true";
    this.#animationId ||= requestAnimationFrame(() => this.#paint());
  }

  #paint() {
    this.#animationId = 0;
    if (!this.root.offsetWidth) {
      // A new observation reports the next non-zero size, even if it equals the previous one.
      this.#resizeObserver.unobserve(this.root);
      this.#resizeObserver.observe(this.root);
      return;
    }
    if (this.#themeIsStale) this.#readTheme();
    let error = String(this.get("error"));
    try {
      for (const update of this.#updates) update();
      this.#updateLayout();
      for (const paint of this.#paints) paint();
    } catch (cause) {
      console.error(cause);
      error = `This could not be drawn. ${cause}`;
    }
    setText(this.#message, error || this.get("warning"));
    this.#message.classList.toggle("tda-error", error !== "");
    this.root.ariaBusy = String(this.#store.isBusy);
  }

  /** Text that wraps differently does not count, or the panels would resize during a drag. */
  #updateLayout() {
    const hiddenCount = this.body.querySelectorAll(".tda-panel[hidden], .tda-field[hidden]").length;
    const isMaximized = this.body.querySelector(".tda-maximized") !== null;
    const key = `${this.root.offsetWidth} ${window.innerHeight} ${hiddenCount} ${isMaximized}`;
    if (key !== this.#layoutKey) fitToWindow(this.root);
    this.#layoutKey = key;
  }

  #readTheme() {
    this.#themeIsStale = false;
    this.theme = new Theme(this.root, this.get("_palette"));
    const { foreground, text, border, grid, palette, isDark } = this.theme;
    for (const [name, color] of Object.entries({
      foreground,
      text,
      border,
      grid,
      accent: palette[0],
    })) {
      this.root.style.setProperty(`--tda-${name}`, color);
    }
    this.root.style.colorScheme = isDark ? "dark" : "light";
  }

  #onChange() {
    const responseId = this.get("_response_id");
    if (!this.#store.isBusy || responseId !== this.#responseId) {
      clearTimeout(this.#busyTimer);
      this.#busyTimer = 0;
      this.#responseId = responseId;
    }
    const { connectionState } = this.#store;
    this.root.dataset.connection = connectionState;
    this.body.inert = connectionState !== "open";
    const showStatus = () => setText(this.#status, STATUS_MESSAGES[this.#store.connectionState]);
    if (connectionState !== "open") showStatus();
    else if (!this.#store.isBusy) setText(this.#status, "");
    else this.#busyTimer ||= setTimeout(showStatus, BUSY_INDICATOR_DELAY_MS);
    this.requestPaint();
  }

  #watchPage() {
    const restyle = () => {
      this.#themeIsStale = true;
      this.requestPaint();
    };
    const themes = new MutationObserver(restyle);
    themes.observe(document.body, { attributeFilter: ["data-jp-theme-name"] });
    this.#resizeObserver.observe(this.root);
    // The size in CSS pixels can stay the same when the page is zoomed.
    window.addEventListener("resize", () => this.requestPaint(), { signal: this.signal });
    const release = () => {
      themes.disconnect();
      this.#resizeObserver.disconnect();
      cancelAnimationFrame(this.#animationId);
      clearTimeout(this.#busyTimer);
    };
    this.signal.addEventListener("abort", release, { once: true });
  }
}

/** @type {(line: HTMLElement, entry: LegendEntry) => void} */
function appendLegendEntry(line, { text, value, color, marker = "circle" }) {
  const entry = appendElement("span", "legend-entry", line);
  if (color) appendElement("span", `swatch tda-${marker}`, entry).style.color = color;
  entry.append(text);
  if (value) appendElement("b", "value", entry).textContent = ` ${value}`;
}
