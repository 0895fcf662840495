/** The explorer's curve of sorted values, with the outlier cutoff. */

import { clamp } from "../shared/numbers.js";
import { Panel } from "../shared/panel.js";

/** @import { CanvasRenderer, Point } from "../shared/renderer.js" */
/** @import { Explorer } from "./state.js" */

const MAX_OUTLIER_FRACTION = 0.95;

/** @type {(renderer: CanvasRenderer, curve: Point[], inlierFraction: number) => void} */
function draw(renderer, curve, inlierFraction) {
  const { theme, scale } = renderer;
  const inliers = curve.filter(([fraction]) => fraction <= inlierFraction + 1e-9);
  renderer.drawBox([inlierFraction, scale.right, scale.bottom, scale.top], {
    fill: theme.foreground,
    alpha: 0.06,
  });
  renderer.drawPath(curve, { stroke: theme.muted, width: 2 });
  if (inliers.length) renderer.drawPath(inliers, { stroke: theme.getColor(0), width: 2.5 });
  renderer.drawVerticalLine(inlierFraction, { stroke: theme.foreground, width: 1.5 });
}

/** @type {(explorer: Explorer, row: HTMLElement) => void} */
export function addOutlierCurve(explorer, row) {
  const { view } = explorer;
  const inlierFraction = () => 1 - (view.get("outlier_fraction") ?? 0);
  const panel = new Panel(view, row, {
    name: "Sorted values",
    aspect: 3,
    frame: () => explorer.withClustering((tree) => [0, 1.08, ...tree.curve_range]),
    axes: () => [{ label: "fraction of points, densest first" }, { label: "value" }],
    draw: (renderer) =>
      explorer.withClustering(({ curve }) => draw(renderer, curve, inlierFraction())),
  });
  panel.addHandle({
    label: "Outliers",
    variant: "tag",
    getPosition: () =>
      explorer.withClustering(() => [
        inlierFraction(),
        panel.scale.bottom + 13 / panel.scale.yZoom,
      ]),
    move: ([fraction]) =>
      view.edit({ outlier_fraction: clamp(1 - fraction, 0, MAX_OUTLIER_FRACTION) }),
  });
}
