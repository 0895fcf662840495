/** Canvas drawing primitives, positioned in data coordinates and sized in CSS pixels. */

/** @import { Marker, Theme } from "./theme.js" */

/** @typedef {number[]} Point x and y. */
/** @typedef {number[]} Frame Left, right, bottom and top. */
/**
 * @typedef {object} Style
 * @property {string} [fill]
 * @property {string} [stroke]
 * @property {number} [width]
 * @property {number[]} [dash]
 * @property {number} [alpha]
 * @property {number} [radius]
 * @property {Marker} [marker]
 */

/** @type {Record<Marker, (path: CanvasPath, x: number, y: number, radius: number) => void>} */
const MARKERS = {
  circle: (path, x, y, r) => path.arc(x, y, r, 0, 2 * Math.PI),
  square: (path, x, y, r) => path.rect(x - 0.9 * r, y - 0.9 * r, 1.8 * r, 1.8 * r),
  diamond(path, x, y, r) {
    path.moveTo(x - 1.3 * r, y);
    path.lineTo(x, y - 1.3 * r);
    path.lineTo(x + 1.3 * r, y);
    path.lineTo(x, y + 1.3 * r);
    path.closePath();
  },
  triangle(path, x, y, r) {
    path.moveTo(x - 1.2 * r, y + r);
    path.lineTo(x, y - 1.2 * r);
    path.lineTo(x + 1.2 * r, y + r);
    path.closePath();
  },
  cross(path, x, y, r) {
    for (const side of [-0.85 * r, 0.85 * r]) {
      path.moveTo(x - 0.85 * r, y - side);
      path.lineTo(x + 0.85 * r, y + side);
    }
  },
};

/** The map between a frame of the data and a rectangle of pixels, whose origin is top left. */
export class Scale {
  /**
   * @param {Frame} frame
   * @param {number} width
   * @param {number} height
   */
  constructor(frame, width, height) {
    this.left = frame[0];
    this.right = frame[1];
    this.bottom = frame[2];
    this.top = frame[3];
    this.width = width;
    this.height = height;
    this.xZoom = width / (this.right - this.left);
    this.yZoom = height / (this.top - this.bottom);
  }

  get frame() {
    return [this.left, this.right, this.bottom, this.top];
  }

  x(/** @type {number} */ value) {
    return (value - this.left) * this.xZoom;
  }

  y(/** @type {number} */ value) {
    return (this.top - value) * this.yZoom;
  }

  toPixel(/** @type {Point} */ [x, y]) {
    return [this.x(x), this.y(y)];
  }

  toData(/** @type {Point} */ [x, y]) {
    return [this.left + x / this.xZoom, this.top - y / this.yZoom];
  }

  /**
   * Return the index of the point that is nearest on screen, or -1 if none is within `tolerance` pixels.
   * @type {(points: Point[], position: Point, tolerance?: number) => number}
   */
  findNearest(points, [x, y], tolerance = 14) {
    let [nearestIndex, minSquaredDistance] = [-1, tolerance ** 2];
    for (let i = 0; i < points.length; i++) {
      const squaredDistance =
        ((points[i][0] - x) * this.xZoom) ** 2 + ((points[i][1] - y) * this.yZoom) ** 2;
      if (squaredDistance < minSquaredDistance)
        [nearestIndex, minSquaredDistance] = [i, squaredDistance];
    }
    return nearestIndex;
  }
}

export class CanvasRenderer {
  /**
   * @param {CanvasRenderingContext2D} context
   * @param {Scale} scale
   * @param {Theme} theme
   */
  constructor(context, scale, theme) {
    this.context = context;
    this.scale = scale;
    this.theme = theme;
  }

  /**
   * Draw a polyline or, with a `fill`, a polygon.
   * @type {(points: Point[], style: Style) => void}
   */
  drawPath(points, style) {
    this.drawPaths([points], style);
  }

  /** @type {(paths: Point[][], style: Style) => void} */
  drawPaths(paths, style) {
    const { context, scale } = this;
    this.#applyStyle(style);
    // One huge path is far slower to rasterise than many small ones.
    for (let start = 0; start < paths.length; start += 16) {
      context.beginPath();
      for (const points of paths.slice(start, start + 16)) {
        context.moveTo(scale.x(points[0][0]), scale.y(points[0][1]));
        for (let i = 1; i < points.length; i++) {
          context.lineTo(scale.x(points[i][0]), scale.y(points[i][1]));
        }
        if (style.fill) context.closePath();
      }
      this.#paint(style);
    }
  }

  /** @type {(frame: Frame, style: Style) => void} */
  drawBox([left, right, bottom, top], style) {
    const [x, y] = this.scale.toPixel([left, top]);
    this.context.beginPath();
    this.context.rect(x, y, this.scale.x(right) - x, this.scale.y(bottom) - y);
    this.#paintWithStyle(style);
  }

  /** @type {(from: Point, to: Point, style: Style) => void} */
  drawSegment(from, to, style) {
    this.drawPath([from, to], style);
  }

  /** @type {(y: number, style: Style) => void} */
  drawHorizontalLine(y, style) {
    this.drawSegment([this.scale.left, y], [this.scale.right, y], style);
  }

  /** @type {(x: number, style: Style) => void} */
  drawVerticalLine(x, style) {
    this.drawSegment([x, this.scale.bottom], [x, this.scale.top], style);
  }

  /**
   * Draw the ellipse with centre (x, y) and semi-axes a and b, rotated and scaled by `size`.
   * @type {(shape: number[], size: number, style: Style) => void}
   */
  drawEllipse([x, y, a, b, angle], size, style) {
    if (!(size > 0)) return;
    const { context, scale } = this;
    const [cos, sin] = [size * Math.cos(angle), size * Math.sin(angle)];
    const [u, v] = [scale.xZoom, -scale.yZoom];
    context.beginPath();
    context.save();
    context.transform(a * cos * u, a * sin * v, -b * sin * u, b * cos * v, scale.x(x), scale.y(y));
    context.arc(0, 0, 1, 0, 2 * Math.PI);
    context.restore();
    this.#paintWithStyle(style);
  }

  /**
   * Draw the sublevel set of one piece of a power function. `shape[5]` is its weight.
   * @type {(shape: number[], level: number, style: Style) => void}
   */
  drawPiece(shape, level, style) {
    this.drawEllipse(shape, Math.sqrt(level - shape[5]), style);
  }

  /** @type {(point: Point, style: Style) => void} */
  drawMarker(point, style) {
    this.drawMarkers([point], style);
  }

  /** @type {(points: Point[], style: Style) => void} */
  drawMarkers(points, style) {
    const { context, scale } = this;
    const { marker = "circle", radius = 2.5 } = style;
    const markerStyle = marker === "cross" ? { stroke: style.fill, alpha: style.alpha } : style;
    this.#applyStyle(markerStyle);
    for (const point of points) {
      context.beginPath();
      MARKERS[marker](context, scale.x(point[0]), scale.y(point[1]), radius);
      this.#paint(markerStyle);
    }
  }

  /**
   * Draw text with an outline in the background colour, for contrast with other marks.
   * @param {Point} point
   * @param {string} text
   * @param {{color?: string, align?: CanvasTextAlign, dx?: number, dy?: number}} options
   */
  drawText(point, text, { color = this.theme.text, align = "left", dx = 0, dy = 0 } = {}) {
    const { context, scale, theme } = this;
    const [x, y] = [scale.x(point[0]) + dx, scale.y(point[1]) + dy];
    Object.assign(context, { textAlign: align, globalAlpha: 1, lineWidth: 3 });
    Object.assign(context, { strokeStyle: theme.background, fillStyle: color });
    context.setLineDash([]);
    context.strokeText(text, x, y);
    context.fillText(text, x, y);
  }

  /** @type {(image: HTMLCanvasElement, frame: Frame, smooth: boolean) => void} */
  drawImage(image, [left, right, bottom, top], smooth) {
    const { context, scale } = this;
    const [x, y] = scale.toPixel([left, top]);
    Object.assign(context, { imageSmoothingEnabled: smooth, globalAlpha: 1 });
    context.drawImage(image, x, y, scale.x(right) - x, scale.y(bottom) - y);
  }

  #paintWithStyle(/** @type {Style} */ style) {
    this.#applyStyle(style);
    this.#paint(style);
  }

  #applyStyle(/** @type {Style} */ { fill, stroke, width = 1, dash = [], alpha = 1 }) {
    const { context } = this;
    context.globalAlpha = alpha;
    if (fill) context.fillStyle = fill;
    if (!stroke) return;
    context.strokeStyle = stroke;
    context.lineWidth = width;
    context.setLineDash(dash);
  }

  #paint(/** @type {Style} */ { fill, stroke }) {
    if (fill) this.context.fill();
    if (stroke) this.context.stroke();
  }
}
