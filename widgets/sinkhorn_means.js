import { bindTrait, Controls } from "./shared/controls.js";
import {
  clampToFrame,
  createDiagramGestures,
  drawDiagonal,
  getDiagramAxes,
  hasInfinity,
  projectOntoDiagonal,
} from "./shared/diagram.js";
import { createRange, formatNumber, formatPercent, memoize } from "./shared/numbers.js";
import { Panel } from "./shared/panel.js";
import { createGridImage, packColor } from "./shared/raster.js";
import { defineWidget } from "./shared/view.js";

/** @import { Frame, CanvasRenderer, Point } from "./shared/renderer.js" */
/** @import { Theme } from "./shared/theme.js" */
/** @import { LegendEntry, View } from "./shared/view.js" */

/** @typedef {{points: Point[], energy: number, groups: number[][]}} Mean */
/**
 * @typedef {object} Scene
 * @property {Record<keyof typeof METHODS, Mean>} means
 * @property {number[][]} heat Rows are deaths.
 * @property {Frame} extent
 * @property {number} mass
 * @property {number} gamma
 */
/**
 * @typedef {object} State
 * @property {Point[][]} diagrams
 * @property {number[]} weights
 * @property {number | null} gamma
 * @property {number} grid
 * @property {boolean} debiased
 * @property {number} start
 * @property {{frame: Frame, capacity: number}} _view_config
 * @property {Scene | null} _scene
 */

const METHODS = { sinkhorn: "Sinkhorn", munkres: "B-Munkres", refined: "Refined" };
const LETTERS = "ABCDEF";
const MIN_MASS_SCALE = 1e-6;
const MIN_GAMMA = 1e-12;
const GAMMA_RANGE = [1e-4, 0.1];

/** @type {(heat: number[][], theme: Theme) => HTMLCanvasElement} */
function createHeatImage(heat, theme) {
  const top = heat.reduce((maximum, row) => Math.max(maximum, ...row), MIN_MASS_SCALE);
  const color = packColor(theme.getColor(8)) & 0xffffff;
  // The square root keeps the small masses from entropic smoothing visible.
  return createGridImage(
    heat,
    (mass) => color | (Math.min(255, 330 * Math.sqrt(mass / top)) << 24),
  );
}

/** @type {(renderer: CanvasRenderer, view: View<State>, mean: Mean | undefined, showMatching: boolean) => void} */
function drawMean(renderer, view, mean, showMatching) {
  const { theme } = renderer;
  const { frame } = view.get("_view_config");
  const diagrams = view.get("diagrams").map((points) => points.map((p) => clampToFrame(p, frame)));
  const points = mean?.points.map((point) => clampToFrame(point, frame)) ?? [];
  const radius = diagrams.flat().length > 120 ? 2 : 3.75;
  points.forEach((point, i) => {
    for (const [diagramIndex, row] of showMatching && mean ? mean.groups[i].entries() : []) {
      const style = {
        stroke: theme.getColor(diagramIndex),
        alpha: 0.6,
        dash: row < 0 ? [2, 3] : [],
      };
      renderer.drawSegment(
        point,
        diagrams[diagramIndex]?.[row] ?? projectOntoDiagonal(point),
        style,
      );
    }
  });
  diagrams.forEach((diagram, diagramIndex) => {
    const alpha = view.get("weights")[diagramIndex] > 0 ? 1 : 0.3;
    for (const p of diagram)
      renderer.drawMarker(p, {
        fill: theme.getColor(diagramIndex),
        stroke: theme.background,
        radius,
        alpha,
      });
  });
  const style = { stroke: theme.foreground, width: 1.75, radius: radius + 0.5 };
  for (const point of points) renderer.drawMarker(point, { ...style, marker: "diamond" });
}

/** @type {(view: View<State>) => LegendEntry[]} */
function getLegendEntries(view) {
  const { theme } = view;
  const mass = view.withScene((scene) => formatNumber(+scene.mass.toFixed(3)));
  return [
    ...view.get("diagrams").map((_, diagramIndex) => ({
      text: LETTERS[diagramIndex],
      color: theme.getColor(diagramIndex),
    })),
    { text: "Mean", color: theme.foreground, marker: "diamond" },
    { text: "Heat map, of mass", value: mass, color: theme.getColor(8), marker: "square" },
  ];
}

/** @type {(view: View<State>) => void} */
function addSmoothingControls(view) {
  const controls = new Controls(view);
  const gamma = () => view.get("gamma") ?? Math.max(view.get("_scene")?.gamma ?? 0, MIN_GAMMA);
  const formatValue = (/** @type {number} */ value) => value.toExponential(1).replace("-", "−");
  controls.addSlider({
    ...bindTrait(view, "gamma", "Smoothing γ"),
    get: gamma,
    range: () => GAMMA_RANGE,
    stretch: () => GAMMA_RANGE[1] / GAMMA_RANGE[0],
    formatValue,
  });
  controls.addToggle({
    label: "Automatic γ",
    get: () => view.get("gamma") === null,
    set: (isOn) => view.edit({ gamma: isOn ? null : gamma() }),
  });
  controls.addToggle({
    ...bindTrait(view, "debiased", "Debiased"),
    // The automatic gamma depends on `debiased`. Fix it, so that the toggle changes one thing.
    set: (debiased) => view.edit({ debiased, gamma: gamma() }),
  });
  controls.addSlider({ ...bindTrait(view, "grid", "Grid"), range: () => [8, 80], step: 2 });
}

/** @type {(view: View<State>) => void} */
function addWeightSliders(view) {
  const controls = new Controls(view);
  const getTotalWeight = () => view.get("weights").reduce((sum, weight) => sum + weight, 0) || 1;
  for (const diagramIndex of createRange(view.get("_view_config").capacity)) {
    controls.addSlider({
      label: `Weight ${LETTERS[diagramIndex]}`,
      color: diagramIndex,
      shown: () => diagramIndex < view.get("diagrams").length,
      range: () => [0, Math.max(1, ...view.get("weights"))],
      formatValue: (weight) => formatPercent(weight / getTotalWeight()),
      get: () => view.get("weights")[diagramIndex] ?? 0,
      set: (weight) => view.edit({ weights: view.get("weights").with(diagramIndex, weight) }),
    });
  }
}

/** @param {View<State>} view */
function buildView(view) {
  const activeDiagram = view.createLocalState(0);
  const getActiveSet = () => Math.min(activeDiagram.get(), view.get("diagrams").length - 1);
  addSmoothingControls(view);
  addWeightSliders(view);
  const controls = new Controls(view);
  /** @type {() => [number, string][]} */
  const choices = () =>
    view.get("diagrams").map((_, diagramIndex) => [diagramIndex, LETTERS[diagramIndex]]);
  controls.addSelect({ ...bindTrait(view, "start", "B-Munkres starts from"), choices });
  controls.addSelect({
    label: "Add points to",
    choices,
    get: getActiveSet,
    set: activeDiagram.set,
  });

  const frame = () => view.get("_view_config").frame;
  const editing = createDiagramGestures({
    frame,
    getActiveSet,
    getSets: () => view.get("diagrams"),
    replaceSet: (diagramIndex, points) =>
      view.edit({ diagrams: view.get("diagrams").with(diagramIndex, points) }),
  });
  const cachedHeat = memoize(createHeatImage);
  const row = view.addRow("panels");
  for (const method of /** @type {(keyof typeof METHODS)[]} */ (Object.keys(METHODS))) {
    const name = METHODS[method];
    new Panel(view, row, {
      name,
      title: () =>
        view.withScene((s) => `${name}: energy ${formatNumber(s.means[method].energy)}`) ?? name,
      aspect: 1,
      frame,
      axes: getDiagramAxes,
      ...editing,
      draw(renderer) {
        const [scene, isGrid] = [view.get("_scene"), method === "sinkhorn"];
        drawDiagonal(renderer, frame(), hasInfinity(view.get("diagrams")));
        if (scene && isGrid)
          renderer.drawImage(cachedHeat(scene.heat, renderer.theme), scene.extent, false);
        drawMean(renderer, view, scene?.means[method], !isGrid);
      },
    });
  }
  view.addFooter(
    () => getLegendEntries(view),
    () =>
      "Drag a point in any panel; double-click to add or remove one. " +
      "The exact refinement starts from Sinkhorn's mean. Lower energy is better.",
  );
}

export default defineWidget(buildView);
