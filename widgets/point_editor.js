import { drawCloud } from "./shared/cloud.js";
import { bindTrait, Controls } from "./shared/controls.js";
import { DrawingTools } from "./shared/drawing.js";
import { formatCount } from "./shared/numbers.js";
import { Panel } from "./shared/panel.js";
import { defineWidget } from "./shared/view.js";

/** @import { Tool } from "./shared/drawing.js" */
/** @import { Frame, Point } from "./shared/renderer.js" */
/** @import { LegendEntry, View } from "./shared/view.js" */

/**
 * @typedef {object} State
 * @property {Point[]} points
 * @property {number[]} outliers
 * @property {Tool} tool
 * @property {number} brush
 * @property {{frame: Frame, capacity: number}} _view_config
 */

/** @type {(view: View<State>) => LegendEntry[]} */
function getLegendEntries({ get, theme }) {
  const outlierCount = get("outliers").filter(Boolean).length;
  return [
    { text: formatCount(get("points").length - outlierCount, "point"), color: theme.getColor(0) },
    { text: formatCount(outlierCount, "outlier"), color: theme.getColor(4), marker: "cross" },
  ];
}

/** @param {View<State>} view */
function buildView(view) {
  const tools = new DrawingTools(view, {
    drawing: {
      get: () => ({ points: view.get("points"), outliers: view.get("outliers") }),
      set: view.edit,
    },
    tool: bindTrait(view, "tool", "Tool"),
    brush: bindTrait(view, "brush", "Brush"),
    getCapacity: () => view.get("_view_config").capacity,
  });
  tools.addControls(new Controls(view));
  new Panel(view, view.addRow("panels"), {
    name: "Points",
    aspect: 4 / 3,
    frame: () => view.get("_view_config").frame,
    ...tools.createGestures(),
    draw(renderer) {
      const outliers = view.get("outliers");
      drawCloud(
        renderer,
        view.get("points"),
        (isOutlier) => ({
          fill: renderer.theme.getColor(isOutlier ? 4 : 0),
          marker: isOutlier ? "cross" : "circle",
        }),
        (index) => outliers[index],
      );
      tools.drawOverlay(renderer);
    },
  });
  view.addFooter(
    () => getLegendEntries(view),
    () => tools.getHint(),
  );
}

export default defineWidget(buildView);
