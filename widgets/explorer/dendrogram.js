/** The explorer's dendrogram: a branch from each component's birth to its merge. */

import { Panel } from "../shared/panel.js";

/** @import { CanvasRenderer } from "../shared/renderer.js" */
/** @import { Explorer, Scene, Tree } from "./state.js" */

/** @type {(renderer: CanvasRenderer, explorer: Explorer, tree: Tree, scene: Scene) => void} */
function draw(
  renderer,
  explorer,
  { bars, dendrogram_order, dendrogram_parents },
  { bar_labels, survived },
) {
  const { theme, scale } = renderer;
  const getHighlightedBars = explorer.getHighlightedBars();
  dendrogram_order.forEach((bar, x) => {
    const [birth, death] = [bars[bar][0], Math.min(bars[bar][1], scale.top)];
    const clusterStyle = explorer.getClusterStyle(bar_labels[bar]);
    const alpha = getHighlightedBars && !getHighlightedBars[bar] ? 0.2 : 1;
    const style = { stroke: clusterStyle.fill, width: survived[bar] ? 2.5 : 1.25, alpha };
    const refused = { stroke: theme.muted, dash: [3, 3] };
    if (dendrogram_parents[bar] >= 0) {
      renderer.drawSegment(
        [x, death],
        [dendrogram_order.indexOf(dendrogram_parents[bar]), death],
        survived[bar] ? refused : style,
      );
    }
    renderer.drawSegment([x, birth], [x, death], style);
    renderer.drawMarker([x, birth], { ...clusterStyle, alpha, radius: survived[bar] ? 3.5 : 2 });
  });
}

/** @type {(explorer: Explorer, row: HTMLElement) => void} */
export function addDendrogram(explorer, row) {
  new Panel(explorer.view, row, {
    name: "Dendrogram",
    title: () => "Dendrogram: dashed merges are refused",
    aspect: 4,
    frame: () =>
      explorer.withClustering(({ dendrogram_order, frame }) => [
        -1,
        dendrogram_order.length,
        ...frame.slice(2),
      ]),
    axes: () => [{ ticks: false }, { label: "time" }],
    draw: (renderer) =>
      explorer.withClustering((tree, scene) => draw(renderer, explorer, tree, scene)),
    getTargets: () =>
      explorer.withClustering(({ dendrogram_order, bars }) =>
        dendrogram_order.map((bar, x) => [x, bars[bar][0]]),
      ) ?? [],
    hover(position) {
      explorer.highlighted.set(
        (position &&
          explorer.withClustering(
            ({ dendrogram_order }) => dendrogram_order[Math.round(position[0])],
          )) ??
          -1,
      );
    },
  });
}
