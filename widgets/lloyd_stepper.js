import { drawCloud } from "./shared/cloud.js";
import { addSizeSliders, addTrimmingSlider, bindTrait, Controls } from "./shared/controls.js";
import { formatNumber, memoize } from "./shared/numbers.js";
import { Panel } from "./shared/panel.js";
import { createGridImage, packColor } from "./shared/raster.js";
import { defineWidget } from "./shared/view.js";

/** @import { Frame, CanvasRenderer, Point } from "./shared/renderer.js" */
/** @import { Theme } from "./shared/theme.js" */
/** @import { LegendEntry, View } from "./shared/view.js" */

/**
 * @typedef {object} Scene
 * @property {number} step
 * @property {number[][]} shapes
 * @property {number} level The highest value among the kept points.
 * @property {number[]} seeds The index of each piece's initial centre.
 * @property {Point[][]} trajectories
 * @property {number[][]} cells
 * @property {Record<string, number[]>} runs The costs for each `init` that has been run.
 */
/**
 * @typedef {object} State
 * @property {Point[]} points
 * @property {string} method
 * @property {number} n_centers
 * @property {number} n_neighbors
 * @property {number} outlier_fraction
 * @property {string} init
 * @property {number} random_state
 * @property {number} step
 * @property {number[]} costs
 * @property {number[]} labels
 * @property {{frame: Frame}} _view_config
 * @property {Scene | null} _scene
 */

/** @type {(scene: Scene, theme: Theme) => HTMLCanvasElement} */
function createCellImage({ cells, seeds }, theme) {
  const tints = seeds.map((seed) => packColor(theme.getTint(theme.getColor(seed), 0.13)));
  const border = packColor(theme.background);
  return createGridImage(cells, (cell, row, column) => {
    const isInside =
      (cells[row][column + 1] ?? cell) === cell && (cells[row + 1]?.[column] ?? cell) === cell;
    return isInside ? tints[cell] : border;
  });
}

/** @type {(renderer: CanvasRenderer, scene: Scene) => void} */
function drawCenters(renderer, { shapes, seeds, trajectories, level }) {
  const { theme } = renderer;
  shapes.forEach((shape, i) => {
    renderer.drawPiece(shape, level, { stroke: theme.getColor(seeds[i]), width: 1.5 });
    renderer.drawPath(trajectories[i], { stroke: theme.foreground, alpha: 0.7 });
    renderer.drawMarker(shape, {
      fill: theme.getColor(seeds[i]),
      stroke: theme.foreground,
      width: 1.5,
      radius: 4.5,
    });
  });
}

/** @type {(scene: Scene) => Frame} */
function getCostFrame({ runs }) {
  const costs = Object.values(runs).flat();
  const [low, high] = [Math.min(...costs), Math.max(...costs)];
  const steps = Math.max(...Object.values(runs).map((run) => run.length - 1), 1);
  const margin = 0.08 * (high - low || 1);
  return [-0.05 * steps, 1.05 * steps, low - margin, high + margin];
}

/** @type {(renderer: CanvasRenderer, scene: Scene, init: string) => void} */
function drawCosts(renderer, { runs, step }, init) {
  const { theme, scale } = renderer;
  for (const [name, costs] of Object.entries(runs)) {
    const curve = costs.map((cost, i) => [i, cost]);
    const stroke = name === init ? theme.getColor(0) : theme.muted;
    renderer.drawPath(curve, { stroke, alpha: name === init ? 0.35 : 1, width: 1.5 });
    renderer.drawText([scale.right, costs[costs.length - 1]], name, {
      color: stroke,
      align: "right",
      dx: -5,
      dy: -10,
    });
    if (name !== init) continue;
    renderer.drawPath(curve.slice(0, step + 1), { stroke, width: 2.25 });
    for (const point of curve.slice(0, step)) renderer.drawMarker(point, { fill: stroke });
  }
}

/** @type {(view: View<State>, scene: Scene) => LegendEntry[]} */
function getLegendEntries(view, { step, shapes }) {
  const trimmed = view.get("labels").filter((label) => label < 0).length;
  return [
    { text: "Cost", value: formatNumber(view.get("costs")[step], 4) },
    { text: "Centres left", value: `${shapes.length}` },
    { text: "Trimmed", value: `${trimmed}`, color: view.theme.muted, marker: "cross" },
    { text: "Path of a centre", color: view.theme.foreground, marker: "line" },
  ];
}

/** @type {(view: View<State>, getLastStep: () => number) => void} */
function addControls(view, getLastStep) {
  const choices = new Controls(view);
  choices.addButtonGroup({
    ...bindTrait(view, "method", "Fit"),
    choices: [
      ["plm", "c-PLM"],
      ["pdtm", "c-PDTM"],
    ],
  });
  choices.addButtonGroup({
    ...bindTrait(view, "init", "Seeds"),
    choices: [
      ["random", "Random"],
      ["greedy", "Greedy"],
    ],
  });
  choices.addButton("New seeds", () =>
    view.edit({ random_state: view.get("random_state") + 1, step: 0 }),
  );
  const sizes = new Controls(view);
  addSizeSliders(sizes, () => view.get("points").length);
  addTrimmingSlider(sizes);
  const steps = new Controls(view);
  const get = () => Math.min(view.get("step"), getLastStep());
  steps.addPlayer({
    ...bindTrait(view, "step", "Step"),
    get,
    range: () => [0, getLastStep()],
    step: 1,
    seconds: () => 0.5 * getLastStep(),
    formatValue: (step) => `${step} of ${getLastStep()}`,
  });
  const pair = steps.addGroup();
  steps.addButton("Back", () => view.edit({ step: Math.max(get() - 1, 0) }), pair);
  steps.addButton("Next", () => view.edit({ step: Math.min(get() + 1, getLastStep()) }), pair);
}

/** @param {View<State>} view */
function buildView(view) {
  const getLastStep = () => Math.max(view.get("costs").length - 1, 0);
  addControls(view, getLastStep);
  const cachedCells = memoize(createCellImage);
  const row = view.addRow("panels");
  new Panel(view, row, {
    name: "Cells",
    title: () => "Cells and kept points",
    aspect: 4 / 3,
    frame: () => view.get("_view_config").frame,
    draw(renderer) {
      const [scene, labels, { theme }] = [view.get("_scene"), view.get("labels"), renderer];
      if (scene)
        renderer.drawImage(cachedCells(scene, theme), view.get("_view_config").frame, true);
      drawCloud(
        renderer,
        view.get("points"),
        (seed) => ({ fill: theme.getColor(seed), marker: seed < 0 ? "cross" : "circle" }),
        (i) => scene?.seeds[labels[i]] ?? -1,
      );
      if (scene) drawCenters(renderer, scene);
    },
  });
  const costs = new Panel(view, row, {
    name: "Cost",
    aspect: 0.75,
    frame: () => view.withScene(getCostFrame),
    axes: () => [{ label: "step", isInteger: true }],
    draw: (renderer) => view.withScene((scene) => drawCosts(renderer, scene, view.get("init"))),
  });
  costs.addHandle({
    label: "Step on the cost curve",
    color: () => view.theme.getColor(0),
    getPosition: () => view.withScene(({ step }) => [step, view.get("costs")[step]]),
    move: ([x]) => view.edit({ step: Math.max(Math.round(x), 0) }),
  });
  view.addFooter(
    () => view.withScene((scene) => getLegendEntries(view, scene)) ?? [],
    () =>
      "Each step gives every point to its lowest piece, trims the highest points, and refits. " +
      "The outlines enclose the kept points.",
  );
}

export default defineWidget(buildView);
