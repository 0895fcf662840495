/** The explorer's points and ellipses. */

import { drawCloud } from "../shared/cloud.js";
import { formatNumber } from "../shared/numbers.js";
import { Panel } from "../shared/panel.js";

/** @import { CanvasRenderer } from "../shared/renderer.js" */
/** @import { Explorer, Scene } from "./state.js" */

/** @type {(renderer: CanvasRenderer, scene: Scene, isHighlighted: (label: number) => boolean) => void} */
function drawShapes(renderer, { shapes, shape_labels, shape_level }, isHighlighted) {
  shapes.forEach((shape, i) => {
    const label = shape_labels[i];
    const color = renderer.theme.getColor(label);
    const strength = isHighlighted(label) ? 1 : 0.25;
    if (label >= 0) renderer.drawPiece(shape, shape_level, { fill: color, alpha: 0.09 * strength });
    renderer.drawPiece(shape, shape_level, {
      stroke: color,
      alpha: 0.7 * strength,
      dash: label < 0 ? [3, 3] : [],
    });
  });
}

/** @type {(renderer: CanvasRenderer, explorer: Explorer) => void} */
function draw(renderer, explorer) {
  const { view } = explorer;
  const [scene, tree, getHighlightedBars] = [
    view.get("_scene"),
    view.get("_tree"),
    explorer.getHighlightedBars(),
  ];
  const isHighlighted = (/** @type {number} */ i) =>
    !getHighlightedBars || !tree || getHighlightedBars[tree.point_bars[i]];
  // A group is twice the label, plus one if the point is highlighted.
  const getGroup = (/** @type {number} */ i) =>
    2 * (scene?.labels[i] ?? -1) + (isHighlighted(i) ? 1 : 0);
  drawCloud(
    renderer,
    view.get("_view_config").points,
    (group) => {
      const clusterStyle = explorer.getClusterStyle(group >> 1);
      return group & 1
        ? clusterStyle
        : { ...clusterStyle, fill: renderer.theme.getTint(clusterStyle.fill, 0.2) };
    },
    getGroup,
  );
  if (scene)
    drawShapes(
      renderer,
      scene,
      (label) => !getHighlightedBars || label === scene.bar_labels[explorer.highlighted.get()],
    );
}

/** @type {(renderer: CanvasRenderer, explorer: Explorer) => void} */
function drawHoveredPoint(renderer, { view, hoveredPoint }) {
  const point = view.get("_view_config").points[hoveredPoint.get()];
  if (point) renderer.drawMarker(point, { radius: 6, stroke: renderer.theme.foreground, width: 2 });
}

/** @type {(explorer: Explorer) => string | undefined} */
function describeHoveredPoint({ view, hoveredPoint }) {
  const [index, { points, row_names }] = [hoveredPoint.get(), view.get("_view_config")];
  const label = view.get("_scene")?.labels[index];
  if (label === undefined) return;
  const coordinates = points[index].map((value) => formatNumber(value, 4)).join(", ");
  return `Row ${row_names[index]}: ${label < 0 ? "outlier" : `cluster ${label}`} (${coordinates})`;
}

/** @type {(explorer: Explorer, row: HTMLElement) => void} */
export function addPoints(explorer, row) {
  const { view } = explorer;
  const getConfig = () => view.get("_view_config");
  new Panel(view, row, {
    name: "Points",
    title() {
      const description = describeHoveredPoint(explorer);
      if (description) return description;
      const [drawn, all] = [getConfig().points.length, getConfig().n_points].map((n) =>
        n.toLocaleString("en"),
      );
      return drawn === all ? "Points" : `${drawn} of the ${all} points`;
    },
    aspect: 4 / 3,
    frame: () => getConfig().frame,
    axes: () =>
      getConfig().is_named ? view.get("axes").map((j) => ({ label: getConfig().names[j] })) : [],
    draw(renderer) {
      draw(renderer, explorer);
      drawHoveredPoint(renderer, explorer);
    },
    getTargets: () => getConfig().points,
    hover(position, scale) {
      const point = position ? scale.findNearest(getConfig().points, position, 8) : -1;
      explorer.hoveredPoint.set(point);
      const findBar = (/** @type {Scene} */ { labels, bar_labels, survived }) =>
        labels[point] >= 0
          ? bar_labels.findIndex((l, bar) => l === labels[point] && survived[bar])
          : -1;
      explorer.highlighted.set(view.withScene(findBar) ?? -1);
    },
  });
}
