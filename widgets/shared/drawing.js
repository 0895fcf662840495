/** Tools that draw, spray, move and erase points, with their controls and an undo history. */

import { createPointGestures } from "./editing.js";
import { createRange, formatPercent } from "./numbers.js";

/** @import { Controls } from "./controls.js" */
/** @import { Drag, Gestures } from "./gestures.js" */
/** @import { CanvasRenderer, Point, Scale } from "./renderer.js" */
/** @import { View } from "./view.js" */

/** @typedef {{points: Point[], outliers: number[]}} Drawing `outliers` has a 0 or 1 per point. */
/** @typedef {keyof typeof TOOLS} Tool */
/**
 * @template Value
 * @typedef {{get: () => Value, set: (value: Value) => void}} Accessor
 */
/**
 * @typedef {object} DrawingBindings
 * @property {Accessor<Drawing>} drawing
 * @property {Accessor<Tool>} tool
 * @property {Accessor<number>} brush The radius, as a fraction of the panel's height.
 * @property {() => number} getCapacity The maximum number of points.
 */

const TOOLS = {
  spray: { name: "Spray", hint: "Drag to spray points along a shape." },
  draw: { name: "Draw", hint: "Click for one point, or drag for an even line of them." },
  outliers: { name: "Outliers", hint: "Click for one outlier, or drag to scatter them widely." },
  move: { name: "Move", hint: "Drag a point to move it." },
  erase: { name: "Erase", hint: "Drag over points to erase them." },
};
const UNDO_DEPTH = 50;
const OUTLIER_SPREAD = 5;

/**
 * Sample a truncated Gaussian that lies within about `radius` pixels of `center`.
 * @type {(center: Point, radius: number) => Point}
 */
function sampleNear([x, y], radius) {
  const distance = 0.45 * radius * Math.sqrt(-2 * Math.log(1 - 0.98 * Math.random()));
  const angle = 2 * Math.PI * Math.random();
  return [x + distance * Math.cos(angle), y + distance * Math.sin(angle)];
}

/**
 * Create a drag that calls `callback` every `spacing` pixels of its path, at any pointer speed.
 * @type {(start: Point, scale: Scale, spacing: number, callback: (pixel: Point) => void) => Drag}
 */
function createStroke(start, scale, spacing, callback) {
  let [x, y] = scale.toPixel(start);
  return (position) => {
    const [toX, toY] = scale.toPixel(position);
    for (let length = Math.hypot(toX - x, toY - y); length >= spacing; length -= spacing) {
      [x, y] = [x + ((toX - x) * spacing) / length, y + ((toY - y) * spacing) / length];
      callback([x, y]);
    }
  };
}

export class DrawingTools {
  /** @type {Drawing[]} */ #history = [];
  #bindings;
  #pointer;

  /**
   * @param {View<any>} view
   * @param {DrawingBindings} bindings
   */
  constructor(view, bindings) {
    this.#bindings = bindings;
    this.#pointer = view.createLocalState(/** @type {Point | null} */ (null));
  }

  /** @param {Controls} controls */
  addControls(controls) {
    const { drawing, tool, brush } = this.#bindings;
    const tools = /** @type {Tool[]} */ (Object.keys(TOOLS));
    controls.addButtonGroup({
      ...tool,
      label: "Tool",
      choices: tools.map((key) => [key, TOOLS[key].name]),
    });
    controls.addSlider({
      ...brush,
      label: "Brush",
      range: () => [0.01, 0.2],
      formatValue: formatPercent,
    });
    const undo = controls.addButton("Undo", () =>
      drawing.set(this.#history.pop() ?? drawing.get()),
    );
    controls.addButton("Clear", () => {
      this.#saveToHistory();
      drawing.set({ points: [], outliers: [] });
    });
    controls.view.onUpdate(() => undo.toggleAttribute("disabled", this.#history.length === 0));
  }

  /** @returns {Required<Pick<Gestures, "getTargets" | "hover" | "press" | "activate">>} */
  createGestures() {
    const { drawing, tool } = this.#bindings;
    /** @type {(position: Point, scale: Scale) => Drag | undefined} */
    const press = (position, scale) => {
      this.#saveToHistory();
      return this.#applyTool(position, scale);
    };
    return {
      getTargets: () => (tool.get() === "move" ? drawing.get().points : []),
      hover: this.#pointer.set,
      press,
      // The move tool has no effect at a single position, so there Enter adds or removes a point.
      activate: (position, scale) => {
        if (tool.get() !== "move") return void press(position, scale);
        this.#saveToHistory();
        const index = scale.findNearest(drawing.get().points, position);
        if (index < 0) this.#addPoint(scale.toPixel(position), scale);
        else this.#removePoints((other) => other === index);
      },
    };
  }

  /** Draw the brush's outline at the pointer, or a prompt if there are no points. */
  drawOverlay(/** @type {CanvasRenderer} */ renderer) {
    const { drawing, tool, brush } = this.#bindings;
    const [pointer, { scale, theme }] = [this.#pointer.get(), renderer];
    if (pointer && ["spray", "erase"].includes(tool.get())) {
      const radius = brush.get() * scale.height;
      renderer.drawMarker(pointer, { radius, stroke: theme.muted, dash: [3, 3] });
    } else if (drawing.get().points.length === 0) {
      const center = scale.toData([scale.width / 2, scale.height / 2]);
      renderer.drawText(center, "Draw a shape here", { align: "center" });
    }
  }

  getHint() {
    return this.#isFull()
      ? "The editor is full. Erase some points to add others."
      : TOOLS[this.#bindings.tool.get()].hint;
  }

  #isFull() {
    return this.#bindings.drawing.get().points.length >= this.#bindings.getCapacity();
  }

  #saveToHistory() {
    this.#history.push(this.#bindings.drawing.get());
    this.#history.splice(0, this.#history.length - UNDO_DEPTH);
  }

  /** @type {(pixel: Point, scale: Scale) => void} */
  #addPoint([x, y], scale) {
    if (x < 0 || y < 0 || x > scale.width || y > scale.height || this.#isFull()) return;
    const { drawing, tool } = this.#bindings;
    const { points, outliers } = drawing.get();
    drawing.set({
      points: [...points, scale.toData([x, y])],
      outliers: [...outliers, Number(tool.get() === "outliers")],
    });
  }

  #removePoints(/** @type {(index: number) => boolean} */ predicate) {
    const { drawing } = this.#bindings;
    const { points, outliers } = drawing.get();
    const kept = createRange(points.length).filter((index) => !predicate(index));
    if (kept.length === points.length) return;
    drawing.set({ points: kept.map((i) => points[i]), outliers: kept.map((i) => outliers[i]) });
  }

  /** @type {(start: Point, scale: Scale) => Drag | undefined} */
  #applyTool(start, scale) {
    const { drawing, brush } = this.#bindings;
    const [tool, radius] = [this.#bindings.tool.get(), brush.get() * scale.height];
    if (tool === "move") {
      return createPointGestures({
        getSets: () => [drawing.get().points],
        replaceSet: (_, points) => drawing.set({ ...drawing.get(), points }),
      }).press(start, scale);
    }
    const add = (/** @type {Point} */ pixel) => this.#addPoint(pixel, scale);
    const erase = (/** @type {Point} */ pixel) => {
      const [{ points }, position] = [drawing.get(), scale.toData(pixel)];
      this.#removePoints((index) => scale.findNearest([points[index]], position, radius) >= 0);
    };
    (tool === "erase" ? erase : add)(scale.toPixel(start));
    if (tool === "erase") return createStroke(start, scale, radius / 4, erase);
    if (tool === "draw") return createStroke(start, scale, 8, add);
    const [spacing, spread] = tool === "spray" ? [3, radius] : [25, OUTLIER_SPREAD * radius];
    return createStroke(start, scale, spacing, (pixel) => add(sampleNear(pixel, spread)));
  }
}
