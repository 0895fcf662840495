/** The common elements of persistence diagrams: the diagonal and the line at infinity. */

import { createPointGestures } from "./editing.js";

/** @import { Frame, CanvasRenderer, Point } from "./renderer.js" */

export const getDiagramAxes = () => [{ label: "birth" }, { label: "death" }];

/** Return the height at which points with infinite death are drawn in a frame. */
export const getInfinityHeight = (/** @type {Frame} */ [, , bottom, top]) =>
  top - 0.05 * (top - bottom);

/** @type {(point: Point, frame: Frame) => Point} */
export const clampToFrame = ([birth, death], frame) => [
  birth === -Infinity ? frame[0] : Math.min(birth, frame[1]),
  death === Infinity ? getInfinityHeight(frame) : Math.max(death, frame[2]),
];

/** @type {(diagrams: Point[][]) => boolean} */
export const hasInfinity = (diagrams) =>
  diagrams.some((diagram) => diagram.some(([, death]) => death === Infinity));

/** Return the nearest point of the diagonal. */
export const projectOntoDiagonal = (/** @type {Point} */ [birth, death]) =>
  Array(2).fill((birth + death) / 2);

/**
 * The band between the lines death = birth + `low` and death = birth + `high`.
 * @type {(renderer: CanvasRenderer, low: number, high: number) => Point[]}
 */
export const getBandPolygon = ({ scale: { left, right } }, low, high) => [
  [left, left + low],
  [right, right + low],
  [right, right + high],
  [left, left + high],
];

/** @type {(renderer: CanvasRenderer, frame: Frame, withInfinity: boolean) => void} */
export function drawDiagonal(renderer, frame, withInfinity) {
  const { scale, theme } = renderer;
  const below = getBandPolygon(renderer, 0, Math.min(0, scale.bottom - scale.right));
  renderer.drawPath(below, { fill: theme.getTint(theme.foreground, 0.04) });
  renderer.drawPath(below.slice(0, 2), { stroke: theme.muted });
  if (!withInfinity) return;
  renderer.drawHorizontalLine(getInfinityHeight(frame), { stroke: theme.muted, dash: [2, 3] });
  renderer.drawText([scale.right, getInfinityHeight(frame)], "∞", {
    align: "right",
    dx: -4,
    dy: 8,
  });
}

/**
 * Create gestures that edit diagrams. They keep death >= birth, and infinite coordinates infinite.
 * @param {Parameters<typeof createPointGestures>[0] & {frame: () => Frame}} options
 */
export function createDiagramGestures(options) {
  return createPointGestures({
    ...options,
    getDisplayPosition: (point) => clampToFrame(point, options.frame()),
    constrain(position, old) {
      const point = old.map((end, axis) => (Number.isFinite(end) ? position[axis] : end));
      return point[0] <= point[1] ? point : projectOntoDiagonal(point);
    },
  });
}
