import { Controls } from "./shared/controls.js";
import { formatNumber } from "./shared/numbers.js";
import { Panel } from "./shared/panel.js";
import { defineWidget } from "./shared/view.js";

/** @import { Frame, CanvasRenderer, Point } from "./shared/renderer.js" */
/** @import { LegendEntry, View } from "./shared/view.js" */

/**
 * @typedef {object} Scene
 * @property {number} time
 * @property {Point} point
 * @property {boolean} nested
 * @property {number} root
 * @property {number} gap
 * @property {Point[]} curve The left side of equation (2).
 * @property {Frame} frame
 */
/**
 * @typedef {object} State
 * @property {Point[]} centers
 * @property {number[][]} radii
 * @property {number[]} angles
 * @property {number[]} weights
 * @property {{frame: Frame, weight_ranges: number[][]}} _view_config
 * @property {Scene | null} _scene
 */

const NAMES = ["Blue", "Orange"];
const DEGREE = Math.PI / 180;
const RINGS = [0.25, 0.5, 0.75];

/** @type {(view: View<State>, i: number) => number[]} */
const getShape = (view, i) => [
  ...view.get("centers")[i],
  ...view.get("radii")[i],
  view.get("angles")[i] * DEGREE,
  view.get("weights")[i],
];

/** @type {(shape: number[], axis: number) => Point} */
function getAxisEndpoint(shape, axis) {
  const [x, y, radius, angle] = [
    shape[0],
    shape[1],
    shape[2 + axis],
    shape[4] + 90 * DEGREE * axis,
  ];
  return [x + radius * Math.cos(angle), y + radius * Math.sin(angle)];
}

/** @type {(renderer: CanvasRenderer, view: View<State>) => void} */
function drawEllipses(renderer, view) {
  const { theme } = renderer;
  const scene = view.get("_scene");
  const shapes = [getShape(view, 0), getShape(view, 1)];
  shapes.forEach((shape, i) => {
    const stroke = theme.getColor(i);
    if (scene) {
      const size = Math.sqrt(scene.time - shape[5]);
      renderer.drawEllipse(shape, size, { fill: stroke, alpha: 0.16 });
      renderer.drawEllipse(shape, size, { stroke, width: 2 });
      for (const fraction of RINGS)
        renderer.drawEllipse(shape, fraction * size, { stroke, alpha: 0.2 });
    }
    renderer.drawEllipse(shape, 1, { stroke, dash: [4, 3], width: 1.25 });
    renderer.drawPath([getAxisEndpoint(shape, 0), shape, getAxisEndpoint(shape, 1)], { stroke });
  });
  if (!scene) return;
  if (scene.nested)
    renderer.drawMarker(scene.point, { radius: 11, stroke: theme.foreground, width: 2 });
  else
    renderer.drawMarker(scene.point, {
      radius: 5,
      fill: theme.foreground,
      stroke: theme.background,
    });
}

/** @type {(renderer: CanvasRenderer, scene: Scene) => void} */
function drawEquation(renderer, { curve, gap, root, nested }) {
  const { theme, scale } = renderer;
  const [left, right] = [theme.getColor(2), theme.getColor(3)];
  renderer.drawHorizontalLine(0, { stroke: theme.muted });
  renderer.drawPath(curve, { stroke: left, width: 2.25 });
  renderer.drawHorizontalLine(gap, { stroke: right, width: 2 });
  renderer.drawText([scale.left, gap], "|ω₂ − ω₁|", { color: right, dx: 6, dy: 11 });
  if (nested) {
    renderer.drawText([0, gap], "No root: nested", { color: theme.foreground, dx: 4, dy: -10 });
    return;
  }
  renderer.drawSegment([root, gap], [root, scale.bottom], { stroke: theme.text, dash: [3, 3] });
  renderer.drawMarker([root, gap], { fill: theme.foreground, radius: 4.5 });
  renderer.drawText([root, gap], "root", { color: theme.foreground, dx: 6, dy: -10 });
}

/** @type {(view: View<State>, scene: Scene) => LegendEntry[]} */
const getLegendEntries = ({ theme }, { time, point, nested, root }) => [
  {
    text: nested ? "One is born inside the other, at t =" : "They touch at t =",
    value: formatNumber(time),
  },
  {
    text: "Where",
    value: `(${point.map((x) => formatNumber(x)).join(", ")})`,
    color: theme.foreground,
  },
  { text: "Root λ", value: nested ? "none" : formatNumber(root) },
  { text: "Left side", color: theme.getColor(2), marker: "line" },
  { text: "Right side", color: theme.getColor(3), marker: "line" },
];

/** @type {(panel: Panel, view: View<State>, i: number) => void} */
function addHandles(panel, view, i) {
  const color = () => view.theme.getColor(i);
  panel.addHandle({
    label: `${NAMES[i]} centre`,
    color,
    getPosition: () => view.get("centers")[i],
    move: (position) => view.edit({ centers: view.get("centers").with(i, position) }),
  });
  for (const axis of [0, 1]) {
    panel.addHandle({
      label: `${NAMES[i]} axis ${axis + 1}`,
      variant: "ring",
      color,
      getPosition: () => getAxisEndpoint(getShape(view, i), axis),
      move(position) {
        const [dx, dy] = position.map((value, k) => value - view.get("centers")[i][k]);
        // The minimum radius keeps the axis handle from covering the centre handle.
        const radius = Math.max(Math.hypot(dx, dy), 14 / panel.scale.xZoom);
        view.edit({
          radii: view.get("radii").with(i, view.get("radii")[i].with(axis, radius)),
          angles: view.get("angles").with(i, Math.atan2(dy, dx) / DEGREE - 90 * axis),
        });
      },
    });
  }
}

/** @param {View<State>} view */
function buildView(view) {
  const controls = new Controls(view);
  const row = view.addRow("panels");
  const plane = new Panel(view, row, {
    name: "Ellipses",
    title: () => "The ellipses when they first meet",
    aspect: 4 / 3,
    frame: () => view.get("_view_config").frame,
    draw: (renderer) => drawEllipses(renderer, view),
  });
  new Panel(view, row, {
    name: "Equation (2)",
    aspect: 0.85,
    frame: () => view.get("_scene")?.frame,
    axes: () => [{ label: "λ" }],
    draw: (renderer) => view.withScene((scene) => drawEquation(renderer, scene)),
  });
  for (const i of [0, 1]) {
    addHandles(plane, view, i);
    controls.addSlider({
      label: `${NAMES[i]} weight ω${"₁₂"[i]}`,
      color: i,
      range: () => view.get("_view_config").weight_ranges[i],
      get: () => view.get("weights")[i],
      set: (weight) => view.edit({ weights: view.get("weights").with(i, weight) }),
    });
  }
  view.addFooter(
    () => view.withScene((scene) => getLegendEntries(view, scene)) ?? [],
    () =>
      "Drag a centre to move an ellipse, and a ring to turn and stretch it. " +
      "The dashed outline is its shape Σ; a weight delays its birth.",
  );
}

export default defineWidget(buildView);
