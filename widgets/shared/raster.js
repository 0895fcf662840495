/** Raster images, colour maps and contour lines. */

import { createOffscreenContext } from "./dom.js";
import { clamp, createRange } from "./numbers.js";
import { mixColors, parseColor } from "./theme.js";

/** @import { Frame, Point } from "./renderer.js" */

/** Pack a colour into a little-endian RGBA word of an `ImageData`. */
export function packColor(/** @type {string} */ color) {
  const [red, green, blue] = parseColor(color);
  return (255 << 24) | (blue << 16) | (green << 8) | red;
}

/** @type {(width: number, height: number, fill: (pixels: Int32Array) => void) => HTMLCanvasElement} */
export function renderPixels(width, height, fill) {
  const image = new ImageData(width, height);
  fill(new Int32Array(image.data.buffer));
  const context = createOffscreenContext(width, height);
  context.putImageData(image, 0, 0);
  return context.canvas;
}

/**
 * Create an image with a pixel for each entry of `rows`, whose first row is the lowest.
 * @param {number[][]} rows
 * @param {(value: number, row: number, column: number) => number} getPixel
 */
export function createGridImage(rows, getPixel) {
  const [width, height] = [rows[0].length, rows.length];
  return renderPixels(width, height, (pixels) => {
    for (let row = 0; row < height; row++) {
      for (let column = 0; column < width; column++) {
        pixels[(height - 1 - row) * width + column] = getPixel(rows[row][column], row, column);
      }
    }
  });
}

/**
 * Create a function from a fraction in [0, 1] to a packed colour, interpolating `stops`.
 * @param {string[]} stops
 */
export function createColorMap(stops) {
  const table = createRange(256).map((i) => {
    const position = (i / 255) * (stops.length - 1);
    const stop = Math.min(Math.floor(position), stops.length - 2);
    return packColor(mixColors(stops[stop], stops[stop + 1], position - stop));
  });
  return (/** @type {number} */ fraction) => table[clamp(Math.round(255 * fraction) || 0, 0, 255)];
}

/**
 * Return the contour at `level` of a grid that tiles `frame`, by marching squares.
 * @type {(rows: number[][], frame: Frame, level: number) => Point[][]}
 */
export function computeContour(rows, [left, right, bottom, top], level) {
  const [dx, dy] = [(right - left) / rows[0].length, (top - bottom) / rows.length];
  /** @type {Point[][]} */
  const segments = [];
  /** @type {Point[]} */
  let endpoints = [];
  /** @type {(r0: number, c0: number, r1: number, c1: number) => void} */
  const addCrossing = (r0, c0, r1, c1) => {
    const from = rows[r0][c0];
    const to = rows[r1][c1];
    if (from < level === to < level) return;
    const fraction = (level - from) / (to - from);
    const [column, row] = [c0 + fraction * (c1 - c0), r0 + fraction * (r1 - r0)];
    endpoints.push([left + (column + 0.5) * dx, bottom + (row + 0.5) * dy]);
    if (endpoints.length === 1) return;
    segments.push(endpoints);
    endpoints = [];
  };
  for (let r = 1; r < rows.length; r++) {
    for (let c = 1; c < rows[0].length; c++) {
      const side = rows[r][c] < level;
      const isFlat = rows[r][c - 1] < level === side && rows[r - 1][c] < level === side;
      if (isFlat && rows[r - 1][c - 1] < level === side) continue;
      addCrossing(r - 1, c - 1, r - 1, c);
      addCrossing(r - 1, c, r, c);
      addCrossing(r, c, r, c - 1);
      addCrossing(r, c - 1, r - 1, c - 1);
    }
  }
  return segments;
}
