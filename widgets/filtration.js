import { drawCloud } from "./shared/cloud.js";
import { bindTrait, Controls } from "./shared/controls.js";
import { clampToFrame, drawDiagonal, getDiagramAxes, getInfinityHeight } from "./shared/diagram.js";
import { DrawingTools } from "./shared/drawing.js";
import { clamp, createRange, memoize } from "./shared/numbers.js";
import { Panel } from "./shared/panel.js";
import { defineWidget } from "./shared/view.js";

/** @import { Frame, CanvasRenderer, Point } from "./shared/renderer.js" */
/** @import { Drawing, Tool } from "./shared/drawing.js" */
/** @import { Theme } from "./shared/theme.js" */
/** @import { LegendEntry, View } from "./shared/view.js" */

/**
 * @typedef {object} Scene
 * @property {"balls" | "pieces" | "curve"} kind
 * @property {number[]} levels The slider's range.
 * @property {number} last_merge_level A level soon after the last merge.
 * @property {Point[]} positions One for each node.
 * @property {number[][]} shapes
 * @property {number[]} [covered_levels] In an alpha complex, the level from which triangles hide each ball.
 * @property {number[]} deaths
 * @property {number[]} parents
 * @property {number[][]} edges Two nodes and a level.
 * @property {number[][]} triangles Three nodes and a level.
 * @property {Point[]} diagram
 * @property {number[]} nodes The node of each point of the diagram.
 * @property {Point[]} loops
 * @property {number[][]} cycles For each loop, the edge that closes it and the triangle that fills it.
 */
/**
 * @typedef {object} State
 * @property {number} level
 * @property {Point[] | null} points
 * @property {Drawing | null} _drawing The state of the linked `PointEditor`.
 * @property {{frame: Frame, editor: {tool: Tool, brush: number, capacity: number} | null}} _view_config
 * @property {Scene | null} _scene
 */
/**
 * @typedef {{interval: Point, rank: number, isLoop: boolean}} Bar
 * @typedef {{scene: Scene, level: number, bars: Bar[], highlighted: Bar | undefined}} LevelState
 */

const COLORED_BAR_COUNT = 7;
const MAX_BARS = 22;
const MAX_LOOP_BARS = 8;

/** @type {(scene: Scene) => Bar[]} */
const createBars = ({ diagram, loops }) => [
  ...diagram.map((interval, rank) => ({ interval, rank, isLoop: false })),
  ...loops.map((interval, rank) => ({ interval, rank, isLoop: true })),
];

const isInBarcode = (/** @type {Bar} */ bar) => bar.rank < (bar.isLoop ? MAX_LOOP_BARS : MAX_BARS);

/** @type {(interval: Point, level: number) => boolean} */
const isAlive = ([birth, death], level) => birth <= level && (level < death || death === Infinity);

/** @type {(theme: Theme, rank: number) => string} */
const getComponentColor = (theme, rank) =>
  theme.getColor(rank >= 0 && rank < COLORED_BAR_COUNT ? rank : -1);

/** @type {(theme: Theme, bar: Bar) => string} */
const getBarColor = (theme, bar) =>
  bar.isLoop ? theme.getColor(7) : getComponentColor(theme, bar.rank);

/**
 * For each node, the rank of the bar that its component has at this level.
 * @type {(scene: Scene, level: number) => number[]}
 */
function computeComponentRanks({ nodes, parents, deaths }, level) {
  const ranks = new Map(nodes.map((node, rank) => [node, rank]));
  return createRange(parents.length).map((start) => {
    let node = start;
    while (parents[node] >= 0 && deaths[node] <= level) node = parents[node];
    return ranks.get(node) ?? -1;
  });
}

/** @type {(renderer: CanvasRenderer, state: LevelState, backgroundPoints: Point[] | null) => void} */
function drawUnion(renderer, { scene, level, highlighted }, backgroundPoints) {
  const { theme } = renderer;
  const { positions, shapes } = scene;
  const ranks = computeComponentRanks(scene, level);
  const isHighlighted = (/** @type {number} */ node) =>
    highlighted?.isLoop === false && ranks[node] === highlighted.rank;
  const isPresent = (/** @type {number[]} */ simplex) => simplex[simplex.length - 1] <= level;
  const getVertices = (/** @type {number[]} */ simplex) =>
    simplex.slice(0, -1).map((i) => positions[i]);
  shapes.forEach((shape, node) => {
    if (scene.covered_levels && scene.covered_levels[node] <= level) return;
    const fill = theme.getTint(
      getComponentColor(theme, ranks[node]),
      isHighlighted(node) ? 0.45 : 0.25,
    );
    if (scene.kind === "balls") renderer.drawEllipse(shape, level, { fill });
    else renderer.drawPiece(shape, level, { fill });
  });
  for (const [node, shape] of scene.kind === "pieces" && !scene.covered_levels
    ? shapes.entries()
    : []) {
    renderer.drawPiece(shape, level, { stroke: getComponentColor(theme, ranks[node]), alpha: 0.6 });
  }
  for (const triangle of scene.triangles.filter(isPresent)) {
    const fill = theme.getTint(getComponentColor(theme, ranks[triangle[0]]), 0.5);
    renderer.drawPath(getVertices(triangle), { fill });
  }
  if (backgroundPoints)
    drawCloud(renderer, backgroundPoints, () => ({ fill: theme.muted, radius: 1.3 }));
  renderer.drawPaths(scene.edges.filter(isPresent).map(getVertices), {
    stroke: theme.text,
    width: positions.length > 100 ? 1 / Math.max(devicePixelRatio, 1.5) : 1,
  });
  drawCloud(
    renderer,
    positions,
    (isBorn) =>
      isBorn ? { fill: theme.foreground } : { fill: theme.background, stroke: theme.muted },
    (node) => Number(scene.kind === "balls" || shapes[node][5] <= level),
  );
  if (highlighted?.isLoop) {
    const cycle = scene.cycles[highlighted.rank].map((node) => positions[node]);
    renderer.drawPath(cycle.slice(2), { fill: getBarColor(theme, highlighted), alpha: 0.4 });
    renderer.drawPath(cycle.slice(0, 2), { stroke: getBarColor(theme, highlighted), width: 3.5 });
  } else if (highlighted)
    renderer.drawMarker(positions[scene.nodes[highlighted.rank]], {
      radius: 8,
      stroke: theme.foreground,
      width: 2,
    });
}

/** @type {(renderer: CanvasRenderer, state: LevelState) => void} */
function drawCurve(renderer, { scene, level, highlighted }) {
  const { theme, scale } = renderer;
  const { positions } = scene;
  const ranks = computeComponentRanks(scene, level);
  /** Interpolate the crossing between a node below the level and its neighbour. */
  const findCrossing = (
    /** @type {Point} */ [x, y],
    /** @type {Point} */ [toX, toY] = [x, Infinity],
  ) => [x + ((toX - x) * (level - y)) / (toY - y), level];
  for (let first = 0, last = 0; first < positions.length; first = ++last) {
    if (positions[first][1] > level) continue;
    while (positions[last + 1]?.[1] <= level) last++;
    const ends = [
      findCrossing(positions[first], positions[first - 1]),
      findCrossing(positions[last], positions[last + 1]),
    ];
    const color = getComponentColor(theme, ranks[first]);
    const fill = theme.getTint(color, highlighted?.rank === ranks[first] ? 0.75 : 0.4);
    renderer.drawPath([ends[0], ...positions.slice(first, last + 1), ends[1]], { fill });
    renderer.drawSegment([ends[0][0], scale.bottom], [ends[1][0], scale.bottom], {
      stroke: color,
      width: 12,
    });
  }
  renderer.drawPath(positions, { stroke: theme.foreground, width: 1.75 });
  renderer.drawHorizontalLine(level, { stroke: theme.foreground, dash: [4, 3] });
  if (highlighted)
    renderer.drawMarker(positions[scene.nodes[highlighted.rank]], {
      radius: 7,
      stroke: theme.foreground,
      width: 2,
    });
}

/**
 * Return the axis range. A power function's loops can persist 100 times longer than its
 * components, so its range grows with the level.
 * @type {(state: Pick<LevelState, "scene" | "level">) => number[]}
 */
function getVisibleLevels({ scene: { kind, levels, last_merge_level }, level }) {
  const [low, high] = levels;
  return kind === "pieces"
    ? [low, clamp(low + 1.5 * (level - low), last_merge_level, high)]
    : levels;
}

/** @type {(state: Pick<LevelState, "scene" | "level">) => Frame} */
function getDiagramFrame(state) {
  const [low, high] = getVisibleLevels(state);
  const limits = [low - 0.05 * (high - low), high + 0.08 * (high - low)];
  return [...limits, ...limits];
}

/** @type {(bar: Bar, state: LevelState) => Point} Death is capped at the current level. */
const getCurrentPoint = ({ interval: [birth, death] }, { scene, level }) =>
  clampToFrame(
    [birth, level >= scene.levels[1] ? death : Math.min(death, level)],
    getDiagramFrame({ scene, level }),
  );

/** @type {(renderer: CanvasRenderer, state: LevelState) => void} */
function drawDiagram(renderer, state) {
  const { level, bars, highlighted } = state;
  const { theme, scale } = renderer;
  const frame = getDiagramFrame(state);
  drawDiagonal(renderer, frame, true);
  renderer.drawBox([scale.left, level, level, scale.top], { fill: theme.getColor(0), alpha: 0.07 });
  renderer.drawSegment([scale.left, level], [level, level], { stroke: theme.text, dash: [4, 3] });
  renderer.drawSegment([level, level], [level, getInfinityHeight(frame)], { stroke: theme.border });
  for (const bar of bars.toReversed()) {
    if (bar.interval[0] > level) continue;
    const color = getBarColor(theme, bar);
    const marker = bar.isLoop ? "diamond" : "circle";
    const fill = isAlive(bar.interval, level) ? theme.background : color;
    const radius = bar.rank < COLORED_BAR_COUNT ? 3.5 : 2;
    renderer.drawMarker(getCurrentPoint(bar, state), {
      marker,
      radius,
      fill,
      stroke: color,
      width: 1.5,
    });
  }
  if (highlighted)
    renderer.drawMarker(clampToFrame(highlighted.interval, frame), {
      radius: 8,
      stroke: theme.foreground,
      width: 2,
    });
}

/** @type {(renderer: CanvasRenderer, state: LevelState) => void} */
function drawBarcode(renderer, { level, bars, highlighted }) {
  const { theme, scale } = renderer;
  const width = Math.min(9, 0.7 * scale.yZoom);
  bars.filter(isInBarcode).forEach((bar, row) => {
    const [birth, death] = bar.interval.map((end) => Math.min(end, scale.right));
    const color = getBarColor(theme, bar);
    /** @type {(end: number, stroke: string) => void} */
    const drawUpTo = (end, stroke) =>
      renderer.drawSegment([birth, -row], [end, -row], { stroke, width });
    if (bar === highlighted)
      renderer.drawHorizontalLine(-row, { stroke: theme.grid, width: width + 6 });
    drawUpTo(death, theme.getTint(color, bar === highlighted ? 0.6 : 0.22));
    if (birth <= level) drawUpTo(Math.min(death, level), color);
  });
  renderer.drawVerticalLine(level, { stroke: theme.foreground, dash: [4, 3] });
}

/** @type {(theme: Theme, state: LevelState) => LegendEntry[]} */
function getLegendEntries(theme, { scene, level }) {
  const countAlive = (/** @type {Point[]} */ intervals) =>
    `${intervals.filter((l) => isAlive(l, level)).length}`;
  /** @type {LegendEntry[]} */
  const entries = [
    { text: "Components", value: countAlive(scene.diagram), color: theme.getColor(0) },
    { text: "Loops", value: countAlive(scene.loops), color: theme.getColor(7), marker: "diamond" },
  ];
  return [
    ...entries.slice(0, scene.kind === "curve" ? 1 : 2),
    { text: "Hollow points are still alive." },
  ];
}

/**
 * Add the tools of the linked `PointEditor`, so that drawing and its effect are in one view.
 * @param {View<State>} view
 */
function addDrawingTools(view) {
  const { editor } = view.get("_view_config");
  if (!editor) return;
  const tools = new DrawingTools(view, {
    drawing: {
      get: () => view.get("_drawing") ?? { points: [], outliers: [] },
      set: (drawing) => view.get("_drawing") && view.edit({ _drawing: drawing }),
    },
    tool: view.createLocalState(editor.tool),
    brush: view.createLocalState(editor.brush),
    getCapacity: () => editor.capacity,
  });
  const controls = new Controls(view);
  tools.addControls(controls);
  view.onUpdate(() => controls.row.toggleAttribute("hidden", !view.get("_drawing")));
  return tools;
}

/** @param {View<State>} view */
function buildView(view) {
  const tools = addDrawingTools(view);
  const getBars = memoize(createBars);
  const scene = () => view.get("_scene");
  const isCurve = () => scene()?.kind === "curve";
  const getLevelName = () => (scene()?.kind === "balls" ? "radius" : "level");
  const highlighted = view.createLocalState(/** @type {Bar | undefined} */ (undefined));
  /** @type {<Result>(use: (state: LevelState) => Result) => Result | undefined} */
  const withState = (use) => {
    const current = scene();
    if (!current) return;
    const bars = getBars(current);
    return use({
      scene: current,
      level: view.get("level"),
      bars,
      highlighted: bars.find((b) => b === highlighted.get()),
    });
  };
  const level = bindTrait(view, "level", "Level");
  const range = () => scene()?.levels ?? [0, 1];
  const stretch = () =>
    view.withScene(({ kind, levels: [low, high], last_merge_level }) =>
      kind === "pieces" ? ((high - low) / (last_merge_level - low)) ** 1.5 : 1,
    ) ?? 1;
  new Controls(view).addPlayer({ ...level, range, stretch, seconds: () => 10 });

  const row = view.addRow("panels");
  const sublevelPanel = new Panel(view, row, {
    name: "Sublevel set",
    title: () => (scene()?.kind === "balls" ? "Union of balls" : "Sublevel set"),
    aspect: 4 / 3,
    frame: () => view.get("_view_config").frame,
    ...tools?.createGestures(),
    draw(renderer) {
      withState((state) =>
        isCurve() ? drawCurve(renderer, state) : drawUnion(renderer, state, view.get("points")),
      );
      if (view.get("_drawing")) tools?.drawOverlay(renderer);
    },
  });
  sublevelPanel.addHandle({
    label: "Level handle",
    getPosition: () => (isCurve() ? [sublevelPanel.scale.right, level.get()] : undefined),
    move: ([, y]) => level.set(y),
  });
  const getBornBars = (/** @type {LevelState} */ m) =>
    m.bars.filter((bar) => bar.interval[0] <= m.level);
  const getBornPoints = () =>
    withState((m) => getBornBars(m).map((bar) => getCurrentPoint(bar, m))) ?? [];
  new Panel(view, row, {
    name: "Diagram",
    aspect: 1,
    frame: () => withState(getDiagramFrame),
    axes: getDiagramAxes,
    draw: (renderer) => withState((m) => drawDiagram(renderer, m)),
    getTargets: getBornPoints,
    hover(position, scale) {
      highlighted.set(
        position
          ? withState((m) => getBornBars(m)[scale.findNearest(getBornPoints(), position)])
          : undefined,
      );
    },
  });
  const getBarcodeRows = () => withState((m) => m.bars.filter(isInBarcode)) ?? [];
  const barcode = new Panel(view, row, {
    name: "Barcode",
    title: () =>
      withState((m) => m.bars.every(isInBarcode)) === false ? "Longest bars" : "Barcode",
    aspect: 0.75,
    frame: () => withState((m) => [...getVisibleLevels(m), -getBarcodeRows().length, 1]),
    axes: () => [{ label: getLevelName() }, { ticks: false }],
    draw: (renderer) => withState((m) => drawBarcode(renderer, m)),
    getTargets: () => getBarcodeRows().map((bar, row) => [bar.interval[0], -row]),
    hover(position) {
      highlighted.set(position ? getBarcodeRows()[Math.round(-position[1])] : undefined);
    },
  });
  barcode.addHandle({
    label: "Level line",
    getPosition: () => withState((m) => [m.level, barcode.scale.top]),
    move: ([x]) => level.set(x),
  });

  view.addFooter(
    () => withState((m) => getLegendEntries(view.theme, m)) ?? [],
    () =>
      `${view.get("_drawing") && tools ? tools.getHint() : "Slide or play the level."} ` +
      "Point at a bar to find its feature." +
      (scene()?.covered_levels
        ? " Only neighbouring balls are joined, which keeps the same loops."
        : ""),
  );
}

export default defineWidget(buildView);
