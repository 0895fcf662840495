import { addDiagram } from "./explorer/cut.js";
import { addDendrogram } from "./explorer/dendrogram.js";
import { addOutlierCurve } from "./explorer/outliers.js";
import { addPoints } from "./explorer/points.js";
import { Explorer } from "./explorer/state.js";
import { addSizeSliders, bindTrait, Controls } from "./shared/controls.js";
import { formatCount, formatNumber, formatPercent } from "./shared/numbers.js";
import { defineWidget } from "./shared/view.js";

/** @import { Scene, State } from "./explorer/state.js" */
/** @import { LegendEntry, View } from "./shared/view.js" */

/** @type {Record<string, string | undefined>} */
const METHOD_NAMES = {
  auto: "Automatic",
  plm: "c-PLM",
  pdtm: "c-PDTM",
  witnessed: "Witnessed",
  power: "Power",
  dtm: "DTM",
  tomato: "ToMATo",
  density: "Density",
  mixture: "Mixture",
};
const LISTED_CLUSTERS = 6;
const RESET = {
  n_clusters: null,
  n_neighbors: null,
  n_centers: null,
  threshold: null,
  stop: null,
  outlier_fraction: null,
};

const getMethodName = (/** @type {string} */ method) => METHOD_NAMES[method] ?? method;

/** @type {(view: View<State>) => void} */
function addControls(view) {
  const getConfig = () => view.get("_view_config");
  const choices = new Controls(view);
  /** @type {(method: string) => [string, string]} */
  const entry = (method) => {
    const chosen = method === "auto" && view.get("method") === "auto" && view.get("_scene")?.method;
    return [method, chosen ? `Automatic: ${getMethodName(chosen)}` : getMethodName(method)];
  };
  choices.addSelect({
    ...bindTrait(view, "method", "Method"),
    choices: () => getConfig().methods.map(entry),
  });
  for (const axis of [0, 1]) {
    choices.addSelect({
      label: ["Across", "Up"][axis],
      shown: () => getConfig().names.length > 2,
      choices: () => getConfig().names.map((name, column) => [column, name]),
      get: () => view.get("axes")[axis],
      set: (column) => view.edit({ axes: view.get("axes").with(axis, column) }),
    });
  }
  choices.addButton("Let the data decide", () => view.edit(RESET));
  const sizes = new Controls(view);
  sizes.addSlider({
    ...bindTrait(view, "n_clusters", "Clusters"),
    get: () => view.get("n_clusters") ?? 1,
    range: () => [1, Math.min(20, getConfig().n_points)],
    step: 1,
  });
  const uses = (/** @type {string[]} */ methods) =>
    methods.includes(view.get("_scene")?.method ?? view.get("method"));
  const shown = { k: () => !uses(["mixture"]), c: () => uses(["plm", "pdtm"]) };
  addSizeSliders(sizes, () => getConfig().n_points, shown);
}

/** @type {(explorer: Explorer, scene: Scene) => LegendEntry[]} */
function getLegendEntries(explorer, { sizes, n_clusters, alternative_counts }) {
  const { view } = explorer;
  /** @type {(label: number) => LegendEntry} */
  const size = (label) => {
    const { fill, marker } = explorer.getClusterStyle(label);
    return { text: `${label}: ${formatCount(sizes[label + 1], "point")}`, color: fill, marker };
  };
  const listed = sizes.slice(1, LISTED_CLUSTERS + 1).map((_, label) => size(label));
  const outliers = `${formatCount(sizes[0], "outlier")} (${formatPercent(sizes[0] / view.get("_view_config").n_points)})`;
  const stop = view.get("stop");
  const alternatives = alternative_counts.map(
    ([count, score]) => `${count} (${formatNumber(score, 2)})`,
  );
  return [
    { text: "", value: formatCount(n_clusters, "cluster") },
    ...listed,
    ...(n_clusters > LISTED_CLUSTERS ? [{ text: "…" }] : []),
    { ...size(-1), text: `−1: ${outliers}` },
    { text: "Threshold", value: formatNumber(view.get("threshold") ?? Infinity) },
    { text: "Stop", value: stop === null ? "none" : formatNumber(stop) },
    ...(alternatives.length
      ? [{ text: "Other counts (score)", value: alternatives.join(", ") }]
      : []),
  ];
}

/** @param {View<State>} view */
function buildView(view) {
  const explorer = new Explorer(view);
  addControls(view);
  const [upper, lower] = [view.addRow("panels"), view.addRow("panels")];
  addPoints(explorer, upper);
  addDiagram(explorer, upper);
  addDendrogram(explorer, lower);
  addOutlierCurve(explorer, lower);
  view.addFooter(
    () => view.withScene((scene) => getLegendEntries(explorer, scene)) ?? [],
    () =>
      view.get("_scene")?.matches_stop === false
        ? "These clusters were not chosen by lifetime alone. Drag Stop to go by lifetime."
        : "Drag Stop, Threshold or Outliers. Point at a dot of the diagram to find its cluster.",
  );
}

export default defineWidget(buildView);
