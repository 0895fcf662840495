/** The explorer's persistence diagram, with the Threshold and Stop lines. */

import {
  clampToFrame,
  drawDiagonal,
  getBandPolygon,
  getDiagramAxes,
  getInfinityHeight,
} from "../shared/diagram.js";
import { clamp } from "../shared/numbers.js";
import { Panel } from "../shared/panel.js";

/** @import { CanvasRenderer, Frame, Point, Scale } from "../shared/renderer.js" */
/** @import { Explorer, Scene, Tree } from "./state.js" */

const DRAG_TOLERANCE_PIXELS = 7;

/** Return the position at which an infinite Threshold is drawn, right of the last birth. */
const getInactiveThreshold = (/** @type {Tree} */ { births, frame }) => (births[1] + frame[1]) / 2;

class CutLines {
  /** @type {number | undefined} The birth coordinate of the Stop handle. */
  #stopBirth;

  /** @param {Explorer} explorer */
  constructor(explorer) {
    this.explorer = explorer;
    this.view = explorer.view;
  }

  /** Return the displayed Threshold. */
  getThreshold(/** @type {Tree} */ tree) {
    return Math.min(this.view.get("threshold") ?? Infinity, getInactiveThreshold(tree));
  }

  /** Return the displayed Stop, which stays below the line at infinity. */
  getStop(/** @type {Tree} */ { frame }) {
    const highest = getMaxDeath(frame) - frame[0];
    return Math.min(this.view.get("stop") ?? Infinity, highest);
  }

  /** @type {(tree: Tree, scale: Scale) => Point} */
  getStopPosition(tree, { left, right, bottom, top }) {
    const stop = this.getStop(tree);
    const [first, last] = [Math.max(left, bottom - stop), Math.min(right, top - stop)];
    const birth = clamp(this.#stopBirth ?? first + 0.6 * (last - first), first, last);
    return [birth, birth + stop];
  }

  moveStop = (/** @type {Point} */ [birth, death]) => {
    this.#stopBirth = birth;
    this.view.edit({ stop: Math.max(death - birth, 0) });
  };

  moveThreshold = (/** @type {Point} */ [birth]) => {
    this.explorer.withClustering((tree) => {
      const threshold =
        birth >= getInactiveThreshold(tree) ? Infinity : Math.max(birth, tree.births[0]);
      this.view.edit({ threshold });
    });
  };

  /** @type {(tree: Tree, position: Point, scale: Scale) => ((position: Point) => void) | undefined} */
  startDrag(tree, [birth, death], { xZoom, yZoom }) {
    if (Math.abs(birth - this.getThreshold(tree)) * xZoom < DRAG_TOLERANCE_PIXELS)
      return this.moveThreshold;
    const pixels = Math.abs(death - birth - this.getStop(tree)) / Math.hypot(1 / xZoom, 1 / yZoom);
    return pixels < DRAG_TOLERANCE_PIXELS ? this.moveStop : undefined;
  }
}

/** @type {(renderer: CanvasRenderer, lines: CutLines, tree: Tree, scene: Scene) => void} */
function drawLines(renderer, lines, tree, scene) {
  const { theme, scale } = renderer;
  const [threshold, stop] = [lines.getThreshold(tree), lines.getStop(tree)];
  if (threshold < getInactiveThreshold(tree)) {
    renderer.drawBox([threshold, scale.right, scale.bottom, scale.top], {
      fill: theme.foreground,
      alpha: 0.1,
    });
  }
  renderer.drawVerticalLine(threshold, { stroke: theme.foreground, width: 1.5 });
  // No value of Stop produced these clusters.
  if (lines.view.get("stop") === null) return;
  const band = getBandPolygon(renderer, 0, stop);
  renderer.drawPath(band, { fill: theme.foreground, alpha: 0.06 });
  const dash = scene.matches_stop ? [] : [5, 4];
  renderer.drawPath(band.slice(2), { stroke: theme.foreground, width: 1.5, dash });
}

/** The highest finite death that is drawn in `frame`. */
const getMaxDeath = (/** @type {Frame} */ frame) =>
  getInfinityHeight(frame) - 0.04 * (frame[3] - frame[2]);

/**
 * Whether a finite bar has outgrown `frame`, which stays fixed during a drag.
 * @type {(bar: Point, frame: Frame) => boolean}
 */
const isAboveFrame = ([, death], frame) => death < Infinity && death > getMaxDeath(frame);

/** @type {(bar: Point, frame: Frame) => Point} */
const getBarPosition = (bar, frame) =>
  clampToFrame(isAboveFrame(bar, frame) ? [bar[0], getMaxDeath(frame)] : bar, frame);

/** @type {(renderer: CanvasRenderer, explorer: Explorer, tree: Tree, scene: Scene) => void} */
function drawBars(renderer, explorer, { bars, frame }, { bar_labels, survived }) {
  const { theme } = renderer;
  for (let bar = bars.length - 1; bar >= 0; bar--) {
    const clusterStyle = explorer.getClusterStyle(bar_labels[bar]);
    const size = survived[bar]
      ? { radius: 5.5, stroke: theme.background }
      : { radius: 2.5, alpha: 0.7 };
    const marker = isAboveFrame(bars[bar], frame) ? "triangle" : clusterStyle.marker;
    renderer.drawMarker(getBarPosition(bars[bar], frame), { ...clusterStyle, ...size, marker });
  }
  const highlighted = bars[explorer.highlighted.get()];
  if (highlighted)
    renderer.drawMarker(getBarPosition(highlighted, frame), {
      radius: 9,
      stroke: theme.foreground,
      width: 2,
    });
}

/** @type {(explorer: Explorer, row: HTMLElement) => void} */
export function addDiagram(explorer, row) {
  const { view } = explorer;
  const lines = new CutLines(explorer);
  // During a drag, infinity is positioned in the panel's fixed frame, not in the newest one.
  /** @type {<Result>(use: (tree: Tree, scene: Scene) => Result) => Result | undefined} */
  const withDragFrame = (use) =>
    explorer.withClustering((tree, scene) => use({ ...tree, frame: panel.fullFrame }, scene));
  const getTargets = () =>
    withDragFrame(({ bars, frame }) => bars.map((bar) => getBarPosition(bar, frame))) ?? [];
  /** @type {Panel} */
  const panel = new Panel(view, row, {
    name: "Diagram",
    title: () =>
      explorer.withClustering(({ bars, n_bars }) => bars.length < n_bars)
        ? "Persistence diagram: the longest bars"
        : "Persistence diagram",
    aspect: 1,
    frame: () => view.get("_tree")?.frame,
    axes: getDiagramAxes,
    draw: (renderer) =>
      withDragFrame((tree, scene) => {
        drawDiagonal(renderer, tree.frame, true);
        drawLines(renderer, lines, tree, scene);
        drawBars(renderer, explorer, tree, scene);
      }),
    getTargets,
    press: (position, scale) => withDragFrame((tree) => lines.startDrag(tree, position, scale)),
    hover(position, scale) {
      explorer.highlighted.set(
        position && !panel.isDragging ? scale.findNearest(getTargets(), position) : -1,
      );
    },
  });
  panel.addHandle({
    label: "Stop",
    variant: "tag",
    getPosition: () => withDragFrame((tree) => lines.getStopPosition(tree, panel.scale)),
    move: lines.moveStop,
  });
  panel.addHandle({
    label: "Threshold",
    variant: "tag",
    getPosition: () =>
      withDragFrame((tree) => [
        lines.getThreshold(tree),
        panel.scale.bottom + 13 / panel.scale.yZoom,
      ]),
    move: lines.moveThreshold,
  });
}
