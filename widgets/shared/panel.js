/** A plot with axes: a zoomable canvas at the device's resolution, and its drag handles. */

import { drawAxes, drawGrid } from "./axes.js";
import { appendElement, setText } from "./dom.js";
import { attachGestures, attachHandle } from "./gestures.js";
import { clamp } from "./numbers.js";
import { CanvasRenderer, Scale } from "./renderer.js";

/** @import { Axis } from "./axes.js" */
/** @import { Gestures } from "./gestures.js" */
/** @import { Frame, Point } from "./renderer.js" */
/** @import { View } from "./view.js" */

/**
 * @typedef {object} PanelOptions
 * @property {string} name
 * @property {() => string} [title] By default the name.
 * @property {number} aspect Width over height.
 * @property {() => Frame | undefined} frame
 * @property {() => boolean} [equal] Whether a unit is as long on both axes.
 * @property {() => Axis[]} [axes]
 * @property {(renderer: CanvasRenderer) => void} draw
 */

const MAX_MAGNIFICATION = 1000;

export class Panel {
  /** The visible part of `fullFrame`, in fractions of its size. */
  #viewport = { x: 0, y: 0, size: 1 };
  /** @type {Frame} The frame before any zoom. */
  fullFrame = [0, 1, 0, 1];
  /** @type {(() => void)[]} */ #handleUpdates = [];
  /** The sizes, axes and theme of the last paint. */
  #canvasKey = "";
  #isUpToDate = () => false;
  #context;
  /** During a drag the axes are fixed, so that the data does not move under the pointer. */
  isDragging = false;
  scale = new Scale(this.fullFrame, 1, 1);

  /**
   * @param {View<any>} view
   * @param {HTMLElement} row
   * @param {PanelOptions & Gestures} options
   */
  constructor(view, row, options) {
    this.view = view;
    this.options = options;
    this.figure = appendElement("div", "panel", row, { "data-name": options.name });
    this.figure.style.setProperty("--tda-aspect", String(options.aspect));
    const canvas = appendElement("canvas", "canvas", this.figure, { "aria-hidden": "true" });
    this.#context = /** @type {CanvasRenderingContext2D} */ (
      canvas.getContext("2d", { alpha: false })
    );
    const title = appendElement("div", "title", this.figure);
    const keys = "Arrow keys move the pointer, space grabs and drops, plus and minus zoom.";
    const described = { role: "application", "aria-label": options.name, "aria-description": keys };
    this.area = appendElement("div", "area", this.figure, { tabindex: "0", ...described });
    this.#addZoomButtons();
    if (options.press) view.keys.add("Space");
    if (options.toggle || options.activate) view.keys.add("Enter");
    if (options.getTargets) view.keys.add("N");
    attachGestures(this);
    view.onUpdate(() => {
      // The tooltip shows a title that the panel is too narrow for.
      title.title = options.title?.() ?? options.name;
      setText(title, title.title);
    });
    view.onPaint(() => this.#paint());
  }

  /**
   * Add a handle that can be dragged, or focused and moved with the arrow keys.
   * @param {object} options
   * @param {string} options.label
   * @param {() => Point | undefined} options.getPosition
   * @param {(position: Point) => void} options.move
   * @param {() => string} [options.color]
   * @param {"handle" | "ring" | "tag"} [options.variant] A tag shows its label.
   */
  addHandle({ label, getPosition, move, color, variant = "handle" }) {
    const attributes = { type: "button", "aria-label": label };
    const handle = appendElement("button", `handle tda-${variant}`, this.area, attributes);
    if (variant === "tag") handle.textContent = label;
    attachHandle(this, handle, getPosition, move);
    this.#handleUpdates.push(() => {
      const [x, y] = this.scale.toPixel(getPosition() ?? [NaN, NaN]);
      const isVisible = x > -2 && y > -2 && x < this.scale.width + 2 && y < this.scale.height + 2;
      handle.hidden = !isVisible;
      Object.assign(handle.style, { left: `${x}px`, top: `${y}px` });
      handle.style.setProperty("--tda-color", color?.() ?? this.view.theme.foreground);
    });
  }

  /**
   * Zoom by `factor` about `pixel`.
   * @type {(factor: number, pixel?: Point) => void}
   */
  zoom(factor, [x, y] = [this.scale.width / 2, this.scale.height / 2]) {
    const before = this.#viewport.size;
    this.#viewport.size = clamp(before / factor, 1 / MAX_MAGNIFICATION, 4);
    const ratio = before / this.#viewport.size - 1;
    this.pan([-ratio * x, ratio * (this.scale.height - y)]);
  }

  /** Translate the viewport by an offset in pixels. */
  pan(/** @type {Point} */ [dx, dy]) {
    this.#viewport.x -= (dx / this.scale.width) * this.#viewport.size;
    this.#viewport.y += (dy / this.scale.height) * this.#viewport.size;
    this.view.requestPaint();
  }

  get isZoomed() {
    return this.#viewport.size !== 1;
  }

  resetZoom() {
    this.#viewport = { x: 0, y: 0, size: 1 };
    this.view.requestPaint();
  }

  /** Show this panel alone, or all the panels again. */
  #toggleMaximized() {
    this.figure.classList.toggle("tda-maximized");
    this.view.requestPaint();
  }

  #addZoomButtons() {
    const bar = appendElement("div", "zoom", this.figure);
    for (const [sign, label, action] of /** @type {const} */ ([
      ["+", "Zoom in", () => this.zoom(1.5)],
      ["−", "Zoom out", () => this.zoom(1 / 1.5)],
      ["↺", "Reset the zoom", () => this.resetZoom()],
      ["⤢", "Enlarge or restore", () => this.#toggleMaximized()],
    ])) {
      const attributes = { type: "button", tabindex: "-1", title: label, "aria-label": label };
      const button = appendElement("button", "zoom-button", bar, attributes);
      button.textContent = sign;
      this.view.listen(button, "click", action);
    }
  }

  /** @type {(width: number, height: number) => Scale} */
  #computeScale(width, height) {
    if (!this.isDragging) this.fullFrame = this.options.frame() ?? this.fullFrame;
    let [left, right, bottom, top] = this.fullFrame;
    if (this.options.equal?.()) {
      const unit = Math.max((right - left) / width, (top - bottom) / height) / 2;
      const [x, y] = [(left + right) / 2, (bottom + top) / 2];
      [left, right] = [x - unit * width, x + unit * width];
      [bottom, top] = [y - unit * height, y + unit * height];
    }
    const { x, y, size } = this.#viewport;
    const xs = [x, x + size].map((fraction) => left + fraction * (right - left));
    const ys = [y, y + size].map((fraction) => bottom + fraction * (top - bottom));
    return new Scale([...xs, ...ys], width, height);
  }

  #paint() {
    if (!this.area.clientWidth) return;
    const inner = this.area.getBoundingClientRect();
    this.scale = this.#computeScale(inner.width, inner.height);
    const { theme } = this.view;
    const axes = this.options.axes?.() ?? [];
    const canvasKey = JSON.stringify([
      this.scale,
      this.fullFrame,
      axes,
      theme.background,
      devicePixelRatio,
    ]);
    if (canvasKey !== this.#canvasKey) {
      this.#canvasKey = canvasKey;
      this.#isUpToDate = () => false;
      this.#resetCanvas(inner, axes);
    }
    if (!this.#isUpToDate()) {
      const renderer = new CanvasRenderer(this.#context, this.scale, theme);
      drawGrid(renderer, axes);
      this.#isUpToDate = this.view.trackDependencies(() => this.options.draw(renderer));
    }
    for (const update of this.#handleUpdates) update();
  }

  /**
   * Resize the canvas, draw the axes, and clip later drawing to the plot area.
   * @type {(inner: DOMRect, axes: Axis[]) => void}
   */
  #resetCanvas(inner, axes) {
    const [context, { theme }] = [this.#context, this.view];
    const { canvas } = context;
    const outer = this.figure.getBoundingClientRect();
    canvas.width = Math.round(outer.width * devicePixelRatio);
    canvas.height = Math.round(outer.height * devicePixelRatio);
    context.fillStyle = theme.background;
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.scale(canvas.width / outer.width, canvas.height / outer.height);
    context.translate(inner.x - outer.x, inner.y - outer.y);
    Object.assign(context, {
      font: `11px ${theme.font}`,
      textBaseline: "middle",
      lineJoin: "round",
    });
    drawAxes(new CanvasRenderer(context, this.scale, theme), axes, inner.x - outer.x);
    // Clip to integer device pixels, or antialiasing would accumulate at the edges.
    const { a: xDensity, d: yDensity, e: left, f: top } = context.getTransform();
    const [x, y] = [(Math.ceil(left) - left) / xDensity, (Math.ceil(top) - top) / yDensity];
    const width = Math.floor((inner.width - x) * xDensity) / xDensity;
    context.beginPath();
    context.rect(x, y, width, Math.floor((inner.height - y) * yDensity) / yDensity);
    context.clip();
    this.area.dataset.frame = this.scale.frame.join(" ");
  }
}
