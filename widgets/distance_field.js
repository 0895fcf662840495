import { drawCloud } from "./shared/cloud.js";
import { addSizeSliders, addTrimmingSlider, bindTrait, Controls } from "./shared/controls.js";
import { createPointGestures } from "./shared/editing.js";
import { clamp, computeTicks, formatNumber, memoize } from "./shared/numbers.js";
import { Panel } from "./shared/panel.js";
import { computeContour, createColorMap, createGridImage } from "./shared/raster.js";
import { defineWidget } from "./shared/view.js";

/** @import { Frame, CanvasRenderer, Point } from "./shared/renderer.js" */
/** @import { Gestures } from "./shared/gestures.js" */
/** @import { Theme } from "./shared/theme.js" */
/** @import { LegendEntry, View } from "./shared/view.js" */

/**
 * @typedef {object} State
 * @property {Point[]} points
 * @property {keyof typeof KINDS} kind
 * @property {number} n_neighbors
 * @property {number} n_centers
 * @property {number} outlier_fraction
 * @property {Point} probe
 * @property {number[][]} field
 * @property {number} value
 * @property {number[]} neighbors
 * @property {{frame: Frame}} _view_config
 * @property {Scene | null} _scene
 */
/**
 * @typedef {object} Scene
 * @property {number[][] | null} reference The plain distance for the DTM, and the DTM for its
 *   approximations.
 * @property {Point[]} centers
 * @property {number} top The value at which the colour map ends.
 * @property {number} profile_top The upper limit of the profile's axis.
 */

const KINDS = {
  distance: "Distance",
  dtm: "DTM",
  witnessed: "Witnessed",
  power: "Power",
  pdtm: "c-PDTM",
  plm: "c-PLM",
};

/** Low values get the strongest colour, which emphasises the sublevel sets. */
const getColorStops = (/** @type {Theme} */ theme) =>
  [0.8, 0.42, 0.2, 0.08, 0].map((strength) => theme.getTint(theme.getColor(0), strength));

/** @type {(field: number[][], frame: Frame, top: number, theme: Theme) => {image: HTMLCanvasElement, lines: Point[][]}} */
function createHeatMap(field, frame, top, theme) {
  const color = createColorMap(getColorStops(theme));
  return {
    image: createGridImage(field, (value) => color(value / top)),
    lines: computeTicks(0, top, 8).flatMap((level) => computeContour(field, frame, level)),
  };
}

/** @type {(renderer: CanvasRenderer, view: View<State>) => void} */
function drawProbe(renderer, view) {
  const { theme } = renderer;
  const [points, probe, accent] = [view.get("points"), view.get("probe"), theme.getColor(4)];
  const probeContour = computeContour(
    view.get("field"),
    view.get("_view_config").frame,
    view.get("value"),
  );
  renderer.drawPaths(probeContour, { stroke: theme.foreground });
  renderer.drawHorizontalLine(probe[1], { stroke: theme.text, dash: [2, 4] });
  const neighbors = view.get("neighbors").flatMap((row) => points.slice(row, row + 1));
  const segments = neighbors.map((point) => [probe, point]);
  renderer.drawPaths(segments, { stroke: accent });
  for (const point of neighbors)
    renderer.drawMarker(point, { fill: accent, stroke: theme.background, radius: 3.5 });
  renderer.drawMarker(probe, { fill: theme.background, stroke: accent, width: 2, radius: 3.5 });
}

/**
 * The values of a field along the horizontal line at height y.
 * @type {(field: number[][], frame: Frame, y: number) => Point[]}
 */
function getProfile(field, [left, right, bottom, top], y) {
  const row = clamp(((y - bottom) / (top - bottom)) * field.length - 0.5, 0, field.length - 1);
  const [below, above] = [field[Math.floor(row)], field[Math.ceil(row)]];
  return below.map((value, column) => [
    left + ((column + 0.5) / below.length) * (right - left),
    value + (row % 1) * (above[column] - value),
  ]);
}

/** @type {(renderer: CanvasRenderer, view: View<State>) => void} */
function drawProfile(renderer, view) {
  const { theme } = renderer;
  const [scene, { frame }] = [view.get("_scene"), view.get("_view_config")];
  if (!scene) return;
  const [x, y] = view.get("probe");
  if (scene.reference) {
    renderer.drawPath(getProfile(scene.reference, frame, y), { stroke: theme.muted, width: 1.25 });
  }
  renderer.drawPath(getProfile(view.get("field"), frame, y), {
    stroke: theme.getColor(0),
    width: 2.25,
  });
  renderer.drawHorizontalLine(view.get("value"), { stroke: theme.foreground });
  renderer.drawMarker([x, view.get("value")], {
    fill: theme.background,
    stroke: theme.getColor(4),
    width: 2,
    radius: 3.5,
  });
}

/** @type {(view: View<State>) => LegendEntry[]} */
function getLegendEntries(view) {
  const [scene, { theme }] = [view.get("_scene"), view];
  if (!scene) return [];
  const [name, k] = [KINDS[view.get("kind")], view.get("neighbors").length];
  /** @type {LegendEntry[]} */
  const all = [
    {
      text: `${name} here`,
      value: formatNumber(view.get("value")),
      color: theme.getColor(0),
      marker: "line",
    },
    { text: k > 1 ? `${k} nearest points` : "Nearest point", color: theme.getColor(4) },
    { text: "Points", value: `${view.get("points").length}` },
    { text: "Contour through the pointer", color: theme.foreground, marker: "line" },
    {
      text: view.get("kind") === "dtm" ? "Plain distance" : "DTM",
      color: theme.muted,
      marker: "line",
    },
  ];
  return scene.reference ? all : all.slice(0, -1);
}

/**
 * Edit the points. While `isAdding()`, each click adds one, even on top of another.
 * @type {(view: View<State>, isAdding: () => boolean) => Gestures}
 */
function createFieldGestures(view, isAdding) {
  const { getTargets, press, toggle } = createPointGestures({
    getSets: () => [view.get("points")],
    replaceSet: (_, points) => view.edit({ points }),
  });
  /** @type {(position: Point) => undefined} */
  const add = (position) => void view.edit({ points: [...view.get("points"), position] });
  return {
    getTargets,
    press: (position, scale) => (isAdding() ? add(position) : press(position, scale)),
    toggle: (position, scale) => isAdding() || toggle(position, scale),
    activate: (position, scale) => (isAdding() ? add(position) : toggle(position, scale)),
  };
}

/** @param {View<State>} view */
function buildView(view) {
  const kinds = /** @type {[keyof typeof KINDS, string][]} */ (Object.entries(KINDS));
  const isFitted = () => ["pdtm", "plm"].includes(view.get("kind"));
  const isAdding = view.createLocalState(false);
  const controls = new Controls(view);
  controls.addButtonGroup({ ...bindTrait(view, "kind", "Function"), choices: kinds });
  controls.addToggle({ label: "Add points", ...isAdding });
  const shown = { c: isFitted };
  const sizes = new Controls(view);
  view.onUpdate(() => sizes.row.toggleAttribute("inert", view.get("kind") === "distance"));
  addSizeSliders(sizes, () => view.get("points").length, shown);
  addTrimmingSlider(sizes, isFitted);

  const cachedHeatMap = memoize(createHeatMap);
  const row = view.addRow("panels");
  new Panel(view, row, {
    name: "Field",
    title: () => `${KINDS[view.get("kind")]}: the bluer, the lower`,
    aspect: 4 / 3,
    frame: () => view.get("_view_config").frame,
    ...createFieldGestures(view, isAdding.get),
    hover(probe) {
      if (probe) view.edit({ probe });
    },
    draw(renderer) {
      const [scene, { frame }, { theme }] = [
        view.get("_scene"),
        view.get("_view_config"),
        renderer,
      ];
      if (scene) {
        const { image, lines } = cachedHeatMap(view.get("field"), frame, scene.top, theme);
        renderer.drawImage(image, frame, true);
        renderer.drawPaths(lines, { stroke: theme.getColor(0), alpha: 0.45 });
      }
      const dot = () => ({
        fill: theme.foreground,
        radius: view.get("points").length > 300 ? 1.6 : 2.6,
      });
      drawCloud(renderer, view.get("points"), dot);
      if (!scene) return;
      for (const center of scene.centers) {
        renderer.drawMarker(center, {
          marker: "diamond",
          fill: theme.getColor(1),
          stroke: theme.background,
          radius: 3.5,
        });
      }
      drawProbe(renderer, view);
    },
  });
  new Panel(view, row, {
    name: "Along the dotted line",
    aspect: 0.8,
    frame: () => [
      ...view.get("_view_config").frame.slice(0, 2),
      0,
      view.get("_scene")?.profile_top || 1,
    ],
    axes: () => [{}, { label: view.get("kind") === "plm" ? "√(f − min f)" : "distance" }],
    draw: (renderer) => drawProfile(renderer, view),
  });

  view.addFooter(
    () => getLegendEntries(view),
    () =>
      "Point anywhere to see its neighbours. " +
      (isAdding.get()
        ? "Each click adds a point."
        : "Drag a point; double-click to add or remove one.") +
      (isFitted() ? " Diamonds are the fitted centres." : ""),
  );
}

export default defineWidget(buildView);
