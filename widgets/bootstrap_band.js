import { drawCloud } from "./shared/cloud.js";
import { bindTrait, Controls } from "./shared/controls.js";
import { drawDiagonal, getBandPolygon, getDiagramAxes } from "./shared/diagram.js";
import { clamp, formatNumber, formatPercent } from "./shared/numbers.js";
import { Panel } from "./shared/panel.js";
import { defineWidget } from "./shared/view.js";

/** @import { Frame, CanvasRenderer, Point, Style } from "./shared/renderer.js" */
/** @import { Theme } from "./shared/theme.js" */
/** @import { LegendEntry, View } from "./shared/view.js" */

/**
 * @typedef {object} Scene
 * @property {number} n_neighbors
 * @property {Frame} frame The frame of the diagrams.
 * @property {number[] | null} counts How often the last resample drew each point.
 * @property {Point[]} last_bars The longest bars of the last resample.
 * @property {Point[]} earlier_bars The longest bars of all the others.
 * @property {number[]} bands The radius after 0, 1, 2, ... resamples.
 */
/**
 * @typedef {object} State
 * @property {Point[]} points
 * @property {number} n_resamples
 * @property {number} confidence
 * @property {number | null} n_neighbors
 * @property {number} random_state
 * @property {Point[]} diagram
 * @property {number[]} distances
 * @property {number} band
 * @property {number} n_significant
 * @property {{frame: Frame, max_resamples: number}} _view_config
 * @property {Scene | null} _scene
 */

const [DATA_COLOR, RESAMPLE_COLOR, BAND_COLOR] = [0, 1, 2];
const DEFAULT_RESAMPLE_RANGE = 59;
const DEFAULT_NEIGHBOR_RANGE = 100;

const getHalfLength = (/** @type {Point} */ [birth, death]) => (death - birth) / 2;

/** @type {(theme: Theme, count: number) => Style & {fill: string}} */
function getCountStyle(theme, count) {
  if (count === 0) return { fill: theme.muted, marker: "cross", radius: 1.6 };
  return { fill: theme.getColor(RESAMPLE_COLOR), radius: 1.7 * Math.sqrt(count) };
}

/** @type {(renderer: CanvasRenderer, view: View<State>) => void} */
function drawPoints(renderer, view) {
  const [points, counts, { theme }] = [view.get("points"), view.get("_scene")?.counts, renderer];
  if (!counts) return drawCloud(renderer, points, () => ({ fill: theme.getColor(DATA_COLOR) }));
  drawCloud(
    renderer,
    points,
    (count) => getCountStyle(theme, count),
    (row) => counts[row] ?? 0,
  );
}

/** @type {(renderer: CanvasRenderer, view: View<State>, scene: Scene) => void} */
function drawDiagrams(renderer, view, { frame, earlier_bars, last_bars }) {
  const [band, diagram, { theme }] = [view.get("band"), view.get("diagram"), renderer];
  const [dataColor, resampleColor] = [theme.getColor(DATA_COLOR), theme.getColor(RESAMPLE_COLOR)];
  if (Number.isFinite(band)) {
    const strip = getBandPolygon(renderer, 0, 2 * band);
    renderer.drawPath(strip, { fill: theme.getColor(BAND_COLOR), alpha: 0.18 });
    renderer.drawPath(strip.slice(2), { stroke: theme.getColor(BAND_COLOR), width: 1.5 });
  }
  drawDiagonal(renderer, frame, false);
  renderer.drawMarkers(earlier_bars, { fill: resampleColor, radius: 1.5, alpha: 0.4 });
  renderer.drawMarkers(last_bars, { fill: resampleColor, marker: "diamond", radius: 3 });
  const significant = diagram.slice(0, view.get("n_significant"));
  const others = diagram.slice(significant.length);
  renderer.drawMarkers(others, { stroke: dataColor, width: 1.5, radius: 3 });
  renderer.drawMarkers(significant, { fill: dataColor, radius: 4.5 });
  for (const [birth, death] of significant) {
    const box = [birth - band, birth + band, death - band, death + band];
    renderer.drawBox(box, { stroke: theme.getColor(BAND_COLOR), dash: [3, 3] });
  }
}

/** @type {(renderer: CanvasRenderer, view: View<State>, scene: Scene) => void} */
function drawDistances(renderer, view, { bands }) {
  const { theme, scale } = renderer;
  const [dataColor, bandColor] = [theme.getColor(DATA_COLOR), theme.getColor(BAND_COLOR)];
  const distances = view.get("distances").map((distance, index) => [index + 1, distance]);
  const fill = theme.getColor(RESAMPLE_COLOR);
  renderer.drawMarkers(distances.slice(0, -1), { fill, radius: 2 });
  renderer.drawMarkers(distances.slice(-1), { fill, marker: "diamond", radius: 4 });
  const staircase = bands
    .flatMap((band, count) => [count - 0.5, count + 0.5].map((x) => [x, band]))
    .filter(([, band]) => Number.isFinite(band));
  if (staircase.length) {
    renderer.drawPath(staircase, { stroke: bandColor, width: 2 });
    renderer.drawText(staircase[0], "b", { color: bandColor, align: "right", dx: -3, dy: -6 });
  }
  const [longestBar] = view.get("diagram");
  if (!longestBar) return;
  const height = getHalfLength(longestBar);
  renderer.drawHorizontalLine(height, { stroke: dataColor, dash: [4, 3] });
  renderer.drawText([scale.left, height], "half the longest bar", {
    color: dataColor,
    dx: 4,
    dy: -8,
  });
}

/** @type {(view: View<State>) => LegendEntry[]} */
function getLegendEntries(view) {
  const [band, lastDistance, { theme }] = [view.get("band"), view.get("distances").at(-1), view];
  return [
    {
      text: "Last distance",
      value: lastDistance === undefined ? "–" : formatNumber(lastDistance),
      color: theme.getColor(RESAMPLE_COLOR),
      marker: "diamond",
    },
    {
      text: "Radius b",
      value: Number.isFinite(band) ? formatNumber(band) : "needs more resamples",
      color: theme.getColor(BAND_COLOR),
      marker: "line",
    },
    {
      text: "Significant loops",
      value: Number.isFinite(band) ? `${view.get("n_significant")}` : "–",
      color: theme.getColor(DATA_COLOR),
    },
  ];
}

/** @type {(view: View<State>, getResampleRange: () => number) => void} */
function addControls(view, getResampleRange) {
  const settings = new Controls(view);
  settings.addSlider({
    ...bindTrait(view, "confidence", "Confidence"),
    range: () => [0.5, 0.99],
    step: 0.01,
    formatValue: formatPercent,
  });
  const getNeighborCount = () => view.get("n_neighbors") ?? view.get("_scene")?.n_neighbors ?? 1;
  let maxNeighborCount = DEFAULT_NEIGHBOR_RANGE;
  settings.addSlider({
    ...bindTrait(view, "n_neighbors", "Neighbours k"),
    get: getNeighborCount,
    range: () => {
      maxNeighborCount = Math.max(maxNeighborCount, getNeighborCount());
      return [1, clamp(view.get("points").length, 1, maxNeighborCount)];
    },
    step: 1,
  });
  settings.addButton("New resamples", () =>
    view.edit({ random_state: view.get("random_state") + 1 }),
  );
  const resamples = new Controls(view);
  const count = bindTrait(view, "n_resamples", "Resamples");
  resamples.addPlayer({
    ...count,
    range: () => [0, getResampleRange()],
    step: 1,
    seconds: () => 12,
  });
  resamples.addButton("One more", () =>
    count.set(Math.min(count.get() + 1, view.get("_view_config").max_resamples)),
  );
}

/** @param {View<State>} view */
function buildView(view) {
  let resampleRange = DEFAULT_RESAMPLE_RANGE;
  /** The range grows once it is too short for the count or the confidence, and never shrinks. */
  const getResampleRange = () => {
    const requiredCount = Math.max(view.get("n_resamples"), 1 / (1 - view.get("confidence")));
    if (requiredCount > resampleRange) resampleRange = view.get("_view_config").max_resamples;
    return resampleRange;
  };
  addControls(view, getResampleRange);
  const row = view.addRow("panels");
  new Panel(view, row, {
    name: "Points",
    title: () => (view.get("_scene")?.counts ? "The last resample" : "The data"),
    aspect: 4 / 3,
    frame: () => view.get("_view_config").frame,
    draw: (renderer) => drawPoints(renderer, view),
  });
  new Panel(view, row, {
    name: "Diagram",
    aspect: 1,
    frame: () => view.get("_scene")?.frame,
    axes: getDiagramAxes,
    draw: (renderer) => view.withScene((scene) => drawDiagrams(renderer, view, scene)),
  });
  new Panel(view, row, {
    name: "Distances",
    title: () => "Bottleneck distances",
    aspect: 0.85,
    frame: () => {
      const heights = [...view.get("distances"), ...view.get("diagram").map(getHalfLength)];
      return [0, 1.04 * getResampleRange(), 0, 1.15 * Math.max(...heights, 0) || 1];
    },
    axes: () => [{ label: "resample", isInteger: true }],
    draw: (renderer) => view.withScene((scene) => drawDistances(renderer, view, scene)),
  });
  view.addFooter(
    () => view.withScene(() => getLegendEntries(view)) ?? [],
    () =>
      "Blue is the data, and orange its resamples. Larger dots were drawn more often, and " +
      "crosses not at all. The band is 2b high.",
  );
}

export default defineWidget(buildView);
