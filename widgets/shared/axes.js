/** The grid, ticks and axis labels of a panel. */

import { computeTicks, formatTicks } from "./numbers.js";

/** @import { CanvasRenderer } from "./renderer.js" */

/** @typedef {{label?: string, ticks?: false, isInteger?: boolean}} Axis */

/** @type {(renderer: CanvasRenderer, axes: Axis[]) => number[][]} */
const computeBothTicks = ({ scale }, [xAxis = {}, yAxis = {}]) => [
  computeAxisTicks(xAxis, scale.left, scale.right, scale.width / 70),
  computeAxisTicks(yAxis, scale.bottom, scale.top, scale.height / 50),
];

/**
 * Clear the plot area and draw its grid.
 * @type {(renderer: CanvasRenderer, axes: Axis[]) => void}
 */
export function drawGrid(renderer, axes) {
  const [xs, ys] = computeBothTicks(renderer, axes);
  renderer.drawBox(renderer.scale.frame, { fill: renderer.theme.background });
  for (const x of xs) renderer.drawVerticalLine(x, { stroke: renderer.theme.grid });
  for (const y of ys) renderer.drawHorizontalLine(y, { stroke: renderer.theme.grid });
}

/** @type {(renderer: CanvasRenderer, axes: Axis[], leftMargin: number) => void} */
export function drawAxes(renderer, axes, leftMargin) {
  const { scale, theme, context } = renderer;
  const [[xs, ys], [xAxis = {}, yAxis = {}]] = [computeBothTicks(renderer, axes), axes];
  const [xText, yText] = [formatTicks(xs), formatTicks(ys)];
  context.fillStyle = theme.text;
  context.textAlign = "right";
  for (const [i, y] of ys.entries()) context.fillText(yText.labels[i], -5, scale.y(y));
  context.textAlign = "center";
  for (const [i, x] of xs.entries())
    context.fillText(xText.labels[i], scale.x(x), scale.height + 10);
  const xName = `${xAxis.label ?? ""} ${xText.note}`.trim();
  context.fillText(xName, scale.width / 2, scale.height + (xs.length ? 23 : 12), scale.width);
  const indent = Math.max(0, ...yText.labels.map((text) => context.measureText(text).width));
  context.save();
  context.rotate(-Math.PI / 2);
  const yName = `${yAxis.label ?? ""} ${yText.note}`.trim();
  context.fillText(yName, -scale.height / 2, -Math.min(indent + 16, leftMargin - 6), scale.height);
  context.restore();
}

/** @type {(axis: Axis, low: number, high: number, count: number) => number[]} */
function computeAxisTicks(axis, low, high, count) {
  return axis.ticks === false
    ? []
    : computeTicks(low, high, Math.max(count, 3), axis.isInteger ? 1 : 0);
}
