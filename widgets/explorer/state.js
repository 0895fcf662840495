/** The cluster explorer's traits, and the hover state that its panels share. */

import { createRange } from "../shared/numbers.js";

/** @import { Frame, Point } from "../shared/renderer.js" */
/** @import { View } from "../shared/view.js" */

/**
 * @typedef {object} Tree Bars are sorted by decreasing length, and identified by index.
 * @property {Point[]} bars
 * @property {number} n_bars The total, including bars that were not sent.
 * @property {number[]} parents
 * @property {number[]} point_bars The index of each point's bar.
 * @property {number[]} dendrogram_parents The parents in the dendrogram, which has fewer bars.
 * @property {number[]} dendrogram_order The dendrogram's bars, from left to right.
 * @property {number[]} births The minimum and the maximum.
 * @property {Frame} frame
 * @property {Point[]} curve
 * @property {number[]} curve_range
 */
/**
 * @typedef {object} Scene
 * @property {number[]} labels
 * @property {number[]} sizes Of the outliers, then of each cluster.
 * @property {number} n_clusters
 * @property {string} method
 * @property {number[][]} alternative_counts The next best numbers of clusters, with their scores.
 * @property {number[]} bar_labels
 * @property {number[]} survived
 * @property {boolean} matches_stop
 * @property {number[][]} shapes
 * @property {number[]} shape_labels
 * @property {number} shape_level
 */
/**
 * @typedef {object} ViewConfig
 * @property {Point[]} points
 * @property {number} n_points The total, including points that were not sent.
 * @property {(number | string)[]} row_names The index or name of each point that was sent.
 * @property {string[]} names
 * @property {boolean} is_named
 * @property {Frame} frame
 * @property {string[]} methods
 */
/**
 * @typedef {object} State
 * @property {string} method
 * @property {number | null} n_clusters
 * @property {number | null} n_neighbors
 * @property {number | null} n_centers
 * @property {number | null} threshold
 * @property {number | null} stop
 * @property {number | null} outlier_fraction
 * @property {number[]} axes
 * @property {ViewConfig} _view_config
 * @property {Tree | null} _tree
 * @property {Scene | null} _scene
 */

export class Explorer {
  /** @param {View<State>} view */
  constructor(view) {
    this.view = view;
    /** The bar under the pointer, or -1. */
    this.highlighted = view.createLocalState(-1);
    /** The index of the point under the pointer, or -1. */
    this.hoveredPoint = view.createLocalState(-1);
  }

  /**
   * Call `use` with the clustering, unless the fit failed.
   * @template Result
   * @param {(tree: Tree, scene: Scene) => Result} use
   */
  withClustering(use) {
    const tree = this.view.get("_tree");
    return tree ? this.view.withScene((scene) => use(tree, scene)) : undefined;
  }

  /** Flag the highlighted bar and those merged into it. Undefined if there is no highlight. */
  getHighlightedBars() {
    const highlighted = this.highlighted.get();
    if (highlighted < 0) return;
    return this.withClustering(({ parents }, { survived }) =>
      createRange(parents.length).map((start) => {
        let bar = start;
        while (bar >= 0 && bar !== highlighted && !survived[bar]) bar = parents[bar];
        return bar === highlighted;
      }),
    );
  }

  /** The colour and marker of a cluster. */
  getClusterStyle(/** @type {number} */ label) {
    return { fill: this.view.theme.getColor(label), marker: this.view.theme.getMarker(label) };
  }
}
