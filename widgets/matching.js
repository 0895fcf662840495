import { bindTrait, Controls } from "./shared/controls.js";
import {
  clampToFrame,
  createDiagramGestures,
  drawDiagonal,
  getBandPolygon,
  getDiagramAxes,
  hasInfinity,
  projectOntoDiagonal,
} from "./shared/diagram.js";
import { createRange, formatNumber } from "./shared/numbers.js";
import { Panel } from "./shared/panel.js";
import { defineWidget } from "./shared/view.js";

/** @import { Frame, CanvasRenderer, Point } from "./shared/renderer.js" */
/** @import { Marker } from "./shared/theme.js" */
/** @import { LegendEntry, View } from "./shared/view.js" */

/**
 * @typedef {object} Scene Pairs are sorted by decreasing length.
 * @property {number} distance
 * @property {number[][]} pairs
 * @property {number[]} lengths
 * @property {number[]} cost_fractions Each pair's fraction of the total cost.
 */
/**
 * @typedef {object} State
 * @property {Point[]} a
 * @property {Point[]} b
 * @property {number} order
 * @property {number} ground
 * @property {{frame: Frame}} _view_config
 * @property {Scene | null} _scene
 */

/** @type {Marker[]} */
const MARKERS = ["circle", "diamond"];
const MAX_BARS = 20;

/** @type {(row: number, side: number) => string} */
const getPointName = (row, side) => (row < 0 ? "diagonal" : `${"AB"[side]}${row}`);

const getDiagrams = (/** @type {View<State>} */ view) => [view.get("a"), view.get("b")];

/**
 * Return the displayed endpoints of a pair. A row can be missing until Python responds.
 * @type {(view: View<State>, pair: number[]) => Point[]}
 */
function getEndpoints(view, pair) {
  const rows = getDiagrams(view).flatMap((points, side) =>
    points[pair[side]] ? [points[pair[side]]] : [],
  );
  const shown = rows.map((point) => clampToFrame(point, view.get("_view_config").frame));
  return shown.length === 1 ? [shown[0], projectOntoDiagonal(shown[0])] : shown;
}

/** Draw the regions within the bottleneck distance of A's points and of the diagonal. */
function drawBottleneckRegions(
  /** @type {CanvasRenderer} */ renderer,
  /** @type {Point[]} */ points,
  /** @type {number} */ distance,
) {
  const style = { fill: renderer.theme.getColor(0), alpha: 0.09 };
  renderer.drawPath(getBandPolygon(renderer, 0, 2 * distance), {
    fill: renderer.theme.foreground,
    alpha: 0.06,
  });
  for (const [x, y] of points)
    renderer.drawBox([x - distance, x + distance, y - distance, y + distance], style);
}

/** @type {(renderer: CanvasRenderer, view: View<State>, highlighted: number) => void} */
function drawMatching(renderer, view, highlighted) {
  const { theme } = renderer;
  const [scene, { frame }] = [view.get("_scene"), view.get("_view_config")];
  const [a, b] = getDiagrams(view).map((points) =>
    points.map((point) => clampToFrame(point, frame)),
  );
  drawDiagonal(renderer, frame, hasInfinity(getDiagrams(view)));
  const isBottleneck = view.get("order") === Infinity;
  if (scene && isBottleneck && view.get("ground") === Infinity)
    drawBottleneckRegions(renderer, a, scene.distance);
  scene?.pairs.forEach((pair, rank) => {
    const segment = getEndpoints(view, pair);
    if (segment.length === 0) return;
    if (rank === highlighted) renderer.drawPath(segment, { stroke: theme.border, width: 9 });
    const stroke = isBottleneck && scene.cost_fractions[rank] > 0 ? theme.getColor(7) : theme.text;
    const width = 1.25 + 2.25 * scene.cost_fractions[rank];
    renderer.drawPath(segment, { stroke, width, dash: pair.includes(-1) ? [5, 4] : [] });
  });
  const radius = a.length + b.length > 80 ? 3 : 5.5;
  [a, b].forEach((points, side) => {
    const style = {
      fill: theme.getColor(side),
      stroke: theme.background,
      marker: MARKERS[side],
      radius,
    };
    points.forEach((point, row) => {
      renderer.drawMarker(point, style);
      const name = { color: style.fill, dx: -3, dy: -13 };
      if (a.length + b.length <= MAX_BARS)
        renderer.drawText(point, getPointName(row, side), { ...name, align: "center" });
    });
  });
}

/** @type {(renderer: CanvasRenderer, scene: Scene, highlighted: number) => void} */
function drawLengths(renderer, { pairs, lengths, cost_fractions }, highlighted) {
  const { theme, scale } = renderer;
  lengths.slice(0, MAX_BARS).forEach((length, rank) => {
    const end = Math.min(length, scale.right);
    const fill = theme.getTint(theme.getColor(7), 0.2 + 0.8 * cost_fractions[rank]);
    const name = pairs[rank].map(getPointName);
    renderer.drawBox([0, end, -rank - 0.36, -rank + 0.36], {
      fill,
      stroke: rank === highlighted ? theme.foreground : undefined,
    });
    const label = `${name.join(" – ")}   ${Math.round(100 * cost_fractions[rank])}%`;
    renderer.drawText([scale.right, -rank], label, { align: "right", dx: -5 });
  });
}

/** @type {(view: View<State>) => LegendEntry[]} */
function getLegendEntries(view) {
  const { theme } = view;
  const order = view.get("order");
  const name = order === Infinity ? "Bottleneck distance" : `${order}-Wasserstein distance`;
  return [
    { text: name, value: view.withScene((scene) => formatNumber(scene.distance, 4)) },
    { text: "A", color: theme.getColor(0) },
    { text: "B", color: theme.getColor(1), marker: "diamond" },
    { text: "Dashed pairs end on the diagonal." },
  ];
}

/** @param {View<State>} view */
function buildView(view) {
  const [active, highlighted] = [view.createLocalState(0), view.createLocalState(-1)];
  let wasserstein = { order: 2, ground: 2 };
  const controls = new Controls(view);
  const formatValue = (/** @type {number} */ order) => (order === Infinity ? "∞" : String(order));
  controls.addSlider({
    ...bindTrait(view, "order", "Order p"),
    set(order) {
      // Leaving the bottleneck also restores the ground norm that it replaced.
      view.edit(view.get("order") === Infinity ? { ...wasserstein, order } : { order });
    },
    range: () => [1, 8],
    step: 0.25,
    formatValue,
  });
  controls.addToggle({
    label: "Bottleneck",
    get: () => view.get("order") === Infinity,
    set(isOn) {
      if (isOn) wasserstein = { order: view.get("order"), ground: view.get("ground") };
      view.edit(isOn ? { order: Infinity, ground: Infinity } : wasserstein);
    },
  });
  controls.addButtonGroup({
    ...bindTrait(view, "ground", "Ground norm"),
    choices: [
      [1, "ℓ¹"],
      [2, "ℓ²"],
      [Infinity, "ℓ∞"],
    ],
  });
  controls.addButtonGroup({
    label: "Add to",
    choices: [
      [0, "A"],
      [1, "B"],
    ],
    ...active,
  });

  const row = view.addRow("panels");
  const frame = () => view.get("_view_config").frame;
  new Panel(view, row, {
    name: "Optimal matching",
    aspect: 1,
    frame,
    axes: getDiagramAxes,
    draw: (renderer) => drawMatching(renderer, view, highlighted.get()),
    ...createDiagramGestures({
      frame,
      getSets: () => getDiagrams(view),
      getActiveSet: active.get,
      replaceSet: (side, points) => view.edit(side ? { b: points } : { a: points }),
    }),
    hover(position, scale) {
      const pairs = view.get("_scene")?.pairs ?? [];
      highlighted.set(
        position
          ? pairs.findIndex((pair) => scale.findNearest(getEndpoints(view, pair), position) >= 0)
          : -1,
      );
    },
  });
  const getBarCount = () => Math.min(view.get("_scene")?.pairs.length ?? 0, MAX_BARS);
  const getMaxLength = () => view.get("_scene")?.lengths.find(Number.isFinite) || 1;
  new Panel(view, row, {
    name: "Pairs",
    title: () => "Pairs, and shares of the cost",
    aspect: 0.8,
    frame: () => [0, 1.75 * getMaxLength(), 0.3 - Math.max(getBarCount(), 10), 0.7],
    axes: () => [{ label: "length" }, { ticks: false }],
    draw: (renderer) => view.withScene((scene) => drawLengths(renderer, scene, highlighted.get())),
    getTargets: () => createRange(getBarCount()).map((rank) => [0, -rank]),
    hover(position) {
      highlighted.set(position ? Math.round(-position[1]) : -1);
    },
  });
  view.addFooter(
    () => getLegendEntries(view),
    () => "Drag a point. Double-click to add or remove one.",
  );
}

export default defineWidget(buildView);
