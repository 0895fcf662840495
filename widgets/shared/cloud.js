/** Point clouds of any size. */

import { clamp } from "./numbers.js";
import { packColor, renderPixels } from "./raster.js";

/** @import { CanvasRenderer, Point, Scale, Style } from "./renderer.js" */

/** @typedef {(group: number) => Style & {fill: string}} StyleGetter */
/** @typedef {{rows: number[], xs: number[], ys: number[]}} Projection The visible points. */

/** Above this count, writing pixels is much faster than drawing markers. */
const MAX_MARKERS = 4000;
const MAX_DOUBLE_PIXEL_POINTS = 30_000;

/** @type {WeakMap<Point[], Projection & {key: string}>} */
const projections = new WeakMap();

/** @type {(points: Point[], scale: Scale) => Projection} */
function projectPoints(points, scale) {
  const key = JSON.stringify(scale);
  const cached = projections.get(points);
  if (cached?.key === key) return cached;
  /** @type {Projection} */
  const { rows, xs, ys } = { rows: [], xs: [], ys: [] };
  for (let row = 0; row < points.length; row++) {
    const x = scale.x(points[row][0]);
    const y = scale.y(points[row][1]);
    if (x < -4 || y < -4 || x > scale.width + 4 || y > scale.height + 4) continue;
    rows.push(row);
    xs.push(x);
    ys.push(y);
  }
  projections.set(points, { key, rows, xs, ys });
  return { rows, xs, ys };
}

/**
 * Draw markers whose radius falls with their count. Groups are integers >= -2, each with a style.
 * @param {CanvasRenderer} renderer
 * @param {Point[]} points
 * @param {StyleGetter} getStyle
 * @param {(row: number) => number} getGroup
 */
export function drawCloud(renderer, points, getStyle, getGroup = () => 0) {
  const projection = projectPoints(points, renderer.scale);
  if (projection.rows.length > MAX_MARKERS)
    return drawAsPixels(renderer, projection, getStyle, getGroup);
  const areaPerPoint = (renderer.scale.width * renderer.scale.height) / projection.rows.length;
  const radius = clamp(0.16 * Math.sqrt(areaPerPoint), 1.3, 3.5);
  /** @type {Point[][]} */
  const groups = [];
  for (const row of projection.rows) {
    groups[getGroup(row) + 2] ??= [];
    groups[getGroup(row) + 2].push(points[row]);
  }
  groups.forEach((members, index) => {
    renderer.drawMarkers(members, { radius, ...getStyle(index - 2) });
  });
}

/** @type {(renderer: CanvasRenderer, projection: Projection, getStyle: StyleGetter, getGroup: (row: number) => number) => void} */
function drawAsPixels(renderer, { rows, xs, ys }, getStyle, getGroup) {
  const density = devicePixelRatio;
  const [width, height] = [renderer.scale.width, renderer.scale.height].map((n) =>
    Math.ceil(n * density),
  );
  const size = Math.max(1, Math.round(density * (rows.length > MAX_DOUBLE_PIXEL_POINTS ? 1 : 2)));
  /** @type {number[]} */
  const colors = [];
  const image = renderPixels(width, height, (pixels) => {
    for (let i = 0; i < rows.length; i++) {
      const x = (xs[i] * density - (size - 1) / 2) | 0;
      const y = (ys[i] * density - (size - 1) / 2) | 0;
      if (x < 0 || y < 0 || x + size > width || y + size > height) continue;
      const index = getGroup(rows[i]) + 2;
      colors[index] ??= packColor(getStyle(index - 2).fill);
      for (let row = y; row < y + size; row++) {
        for (let column = x; column < x + size; column++)
          pixels[row * width + column] = colors[index];
      }
    }
  });
  renderer.drawImage(image, renderer.scale.frame, false);
}
