import { drawCloud } from "./shared/cloud.js";
import { bindTrait, Controls } from "./shared/controls.js";
import { clampToFrame, drawDiagonal, getDiagramAxes } from "./shared/diagram.js";
import { createRange, formatNumber, memoize } from "./shared/numbers.js";
import { Panel } from "./shared/panel.js";
import { createColorMap, createGridImage } from "./shared/raster.js";
import { defineWidget } from "./shared/view.js";

/** @import { Frame, CanvasRenderer, Point, Style } from "./shared/renderer.js" */
/** @import { LegendEntry, View } from "./shared/view.js" */

/** @typedef {{kind: "image" | "cloud" | "signal", values: number[][], frame: Frame}} Source */
/** @typedef {{index: number, name: string, diagram: Point[], source: Source | null}} Scene */
/**
 * @typedef {object} State
 * @property {number} n_clusters
 * @property {number} random_state
 * @property {number} selected
 * @property {number[]} labels
 * @property {Point[][]} centers
 * @property {number} inertia
 * @property {Point[]} embedding
 * @property {Frame | null} _embedding_frame
 * @property {{frame: Frame, infinite: boolean, capacity: number}} _view_config
 * @property {Scene | null} _scene
 */

const greyColorMap = createColorMap(["#000000", "#ffffff"]);
const createGreyImage = (/** @type {number[][]} */ rows) => createGridImage(rows, greyColorMap);

/** @type {(renderer: CanvasRenderer, view: View<State>, points: Point[], style: Style & {fill: string}) => void} */
function drawDiagram(renderer, view, points, style) {
  const shown = points.map((point) => clampToFrame(point, view.get("_view_config").frame));
  drawCloud(renderer, shown, () => style);
}

/** @type {(renderer: CanvasRenderer, view: View<State>) => void} */
function drawMap(renderer, view) {
  const { theme } = renderer;
  const [points, labels] = [view.get("embedding"), view.get("labels")];
  const style = (/** @type {number} */ label) => ({
    fill: theme.getColor(label),
    marker: theme.getMarker(label),
  });
  drawCloud(renderer, points, style, (i) => labels[i]);
  const selected = points[view.get("selected")];
  if (selected) renderer.drawMarker(selected, { radius: 7, stroke: theme.foreground, width: 2 });
}

/** @type {(view: View<State>, row: HTMLElement) => void} */
function addSelection(view, row) {
  const frame = () => view.get("_view_config").frame;
  new Panel(view, row, {
    name: "Selected diagram",
    title: () => view.get("_scene")?.name ?? "Diagram",
    aspect: 1,
    frame,
    axes: getDiagramAxes,
    draw(renderer) {
      drawDiagonal(renderer, frame(), view.get("_view_config").infinite);
      view.withScene(({ index, diagram }) => {
        const label = view.get("labels")[index];
        const color = renderer.theme.getColor(label);
        drawDiagram(renderer, view, view.get("centers")[label], {
          fill: color,
          alpha: 0.45,
          radius: 4.5,
        });
        drawDiagram(renderer, view, diagram, { fill: renderer.theme.foreground, radius: 1.75 });
      });
    },
  });
  const source = () => view.get("_scene")?.source;
  const cachedImage = memoize(createGreyImage);
  const panel = new Panel(view, row, {
    name: "Its source",
    aspect: 1,
    frame: () => source()?.frame,
    equal: () => source()?.kind !== "signal",
    axes: () => (source()?.kind === "image" ? [{ ticks: false }, { ticks: false }] : []),
    draw(renderer) {
      const { kind, values = [], frame = [] } = source() ?? {};
      if (kind === "image") renderer.drawImage(cachedImage(values), frame, false);
      if (kind === "signal") renderer.drawPath(values, { stroke: renderer.theme.foreground });
      if (kind === "cloud")
        drawCloud(renderer, values, () => ({ fill: renderer.theme.foreground }));
    },
  });
  view.onUpdate(() => panel.figure.toggleAttribute("hidden", !source()));
}

/** @type {(view: View<State>, row: HTMLElement, label: number) => void} */
function addCenter(view, row, label) {
  const size = () => view.get("labels").filter((other) => other === label).length;
  const panel = new Panel(view, row, {
    name: `Centre ${label}`,
    title: () =>
      `${view.get("centers").length > 4 ? "" : "Centre "}${label} (${size().toLocaleString("en")})`,
    aspect: 1,
    frame: () => view.get("_view_config").frame,
    axes: () => [{ ticks: false }, { ticks: false }],
    draw(renderer) {
      const { frame, infinite } = view.get("_view_config");
      const style = {
        fill: renderer.theme.getColor(label),
        marker: renderer.theme.getMarker(label),
        radius: 2.25,
      };
      drawDiagonal(renderer, frame, infinite);
      drawDiagram(renderer, view, view.get("centers")[label], style);
    },
  });
  view.onUpdate(() => panel.figure.toggleAttribute("hidden", label >= view.get("centers").length));
}

/** @type {(view: View<State>, scene: Scene) => LegendEntry[]} */
function getLegendEntries(view, { index, name }) {
  const label = view.get("labels")[index];
  return [
    { text: "Inertia", value: formatNumber(view.get("inertia")) },
    {
      text: name === `Diagram ${index}` ? name : `Diagram ${index}: ${name}`,
      color: view.theme.foreground,
    },
    { text: `The centre of its cluster, ${label}`, color: view.theme.getColor(label) },
  ];
}

/** @param {View<State>} view */
function buildView(view) {
  const { capacity } = view.get("_view_config");
  const controls = new Controls(view);
  controls.addSlider({
    ...bindTrait(view, "n_clusters", "Clusters"),
    range: () => [1, capacity],
    step: 1,
  });
  controls.addButton("New seeds", () => view.edit({ random_state: view.get("random_state") + 1 }));
  const row = view.addRow("panels");
  new Panel(view, row, {
    name: "Map",
    title: () => "Map: a dot for each diagram",
    aspect: 4 / 3,
    frame: () => view.get("_embedding_frame") ?? undefined,
    draw: (renderer) => drawMap(renderer, view),
    getTargets: () => view.get("embedding"),
    hover(position, scale) {
      const selected = position ? scale.findNearest(view.get("embedding"), position, 30) : -1;
      if (selected >= 0 && selected !== view.get("selected")) view.edit({ selected });
    },
  });
  addSelection(view, row);
  const gallery = view.addRow("panels");
  gallery.classList.add("tda-gallery");
  for (const label of createRange(capacity)) addCenter(view, gallery, label);
  view.addFooter(
    () => view.withScene((scene) => getLegendEntries(view, scene)) ?? [],
    () =>
      "Point at a dot to see its diagram. The map only approximates the Wasserstein distances. " +
      "Each centre is titled with the size of its cluster.",
  );
}

export default defineWidget(buildView);
