import { bindTrait, Controls } from "./shared/controls.js";
import { appendElement, setText } from "./shared/dom.js";
import { createPointGestures } from "./shared/editing.js";
import { formatNumber } from "./shared/numbers.js";
import { Panel } from "./shared/panel.js";
import { defineWidget } from "./shared/view.js";

/** @import { Frame, CanvasRenderer, Point } from "./shared/renderer.js" */
/** @import { Theme } from "./shared/theme.js" */
/** @import { LegendEntry, View } from "./shared/view.js" */

/**
 * @typedef {object} Bar
 * @property {number} birth The column that creates it.
 * @property {number | null} death The column that kills it.
 * @property {number} degree
 * @property {number[]} interval
 * @property {boolean} is_instant Whether its length is 0.
 * @property {number[]} cycle The simplices of its representative cycle.
 */
/**
 * @typedef {object} Scene
 * @property {number[][]} simplices
 * @property {string[]} names
 * @property {number[]} values
 * @property {number[][]} columns The rows of each column's ones, in increasing order.
 * @property {Bar[]} bars
 * @property {number} max_radius The barcode draws all larger radii at this one.
 * @property {number} current The column of the last step, or -1.
 * @property {number | null} source The column that the next step adds to it.
 * @property {number} final_count The number of columns that are reduced.
 * @property {string} caption
 */
/**
 * @typedef {object} State
 * @property {Point[]} points
 * @property {string} complex
 * @property {number | null} step
 * @property {number} n_steps
 * @property {{frame: Frame}} _view_config
 * @property {Scene | null} _scene
 */

const [CURRENT_COLOR, SOURCE_COLOR, CYCLE_COLOR] = [1, 2, 4];
const DEGREE_COLORS = [0, 7];
const MAX_NAMED_COLUMNS = 24;
const MIN_LABEL_PIXELS = 10;

/** @type {(scene: Scene, bar: Bar) => boolean} */
const isBorn = (scene, bar) => bar.birth < scene.final_count;
/** @type {(scene: Scene, bar: Bar) => boolean} */
const isDead = (scene, bar) => bar.death !== null && bar.death < scene.final_count;
/** @type {(scene: Scene, bar: Bar) => number[]} */
const getDrawnInterval = (scene, bar) => bar.interval.map((end) => Math.min(end, scene.max_radius));

/** @type {(renderer: CanvasRenderer, scene: Scene, points: Point[], chain: number[], color: string, width: number) => void} */
function drawChain(renderer, { simplices }, points, chain, color, width) {
  for (const index of chain) {
    const corners = simplices[index].map((vertex) => points[vertex]);
    // A removed point stays in the scene until Python has responded.
    if (corners.some((corner) => !corner)) continue;
    if (corners.length === 1) renderer.drawMarker(corners[0], { fill: color, radius: 2.5 + width });
    else if (corners.length === 2) renderer.drawPath(corners, { stroke: color, width });
    else renderer.drawPath(corners, { fill: color, alpha: 0.22 });
  }
}

/** @type {(renderer: CanvasRenderer, scene: Scene, points: Point[], bar: Bar | undefined) => void} */
function drawComplex(renderer, scene, points, bar) {
  const [{ theme }, { simplices, columns, current, source }] = [renderer, scene];
  /** @type {(chain: number[], color: string, width: number) => void} */
  const draw = (chain, color, width) => drawChain(renderer, scene, points, chain, color, width);
  if (simplices.length <= MAX_NAMED_COLUMNS) {
    const edges = [...simplices.keys()].filter((index) => simplices[index].length === 2);
    draw(edges, theme.grid, 1.25);
  }
  // A selected bar shows the complex at its birth, where its cycle still encloses a hole.
  const entered = [...simplices.keys()].slice(0, (bar?.birth ?? current) + 1);
  draw(entered.toReversed(), theme.muted, 1.25);
  if (bar) {
    draw(bar.cycle, theme.getColor(CYCLE_COLOR), 4);
  } else if (current >= 0) {
    if (source !== null) draw(columns[source], theme.getColor(SOURCE_COLOR), 7);
    draw([current], theme.getColor(CURRENT_COLOR), 1.5);
    draw(columns[current], theme.getColor(CURRENT_COLOR), 4);
  }
  renderer.drawMarkers(points, { fill: theme.foreground, radius: 3 });
  for (const [vertex, point] of points.entries()) {
    const name = String.fromCharCode("a".charCodeAt(0) + vertex);
    renderer.drawText(point, name, { color: theme.foreground, dx: 8, dy: -10 });
  }
}

/**
 * The entry in row i and column j is the unit square with the top left corner (j, -i).
 * @type {(scene: Scene) => Frame}
 */
function getMatrixFrame({ columns: { length } }) {
  const margin = length <= MAX_NAMED_COLUMNS ? 0.12 * length : 0;
  return [-margin, length, -length, margin];
}

/** @type {(renderer: CanvasRenderer, names: string[]) => void} */
function drawMatrixLabels(renderer, names) {
  const { context, scale, theme } = renderer;
  if (scale.xZoom < MIN_LABEL_PIXELS) return;
  // The labels stay at the edges of a zoomed view.
  const [left, top] = [Math.max(scale.x(0), 26), Math.max(scale.y(0), 26)];
  const [x, y] = scale.toData([left, top]);
  renderer.drawBox([scale.left, x, scale.bottom, scale.top], { fill: theme.background });
  renderer.drawBox([scale.left, scale.right, y, scale.top], { fill: theme.background });
  context.fillStyle = theme.foreground;
  for (const [index, name] of names.entries()) {
    context.textAlign = "right";
    if (-index - 0.5 < y) context.fillText(name, left - 3, scale.y(-index - 0.5));
    if (index + 0.5 < x) continue;
    context.save();
    context.textAlign = "left";
    context.rotate(-Math.PI / 2);
    context.fillText(name, 3 - top, scale.x(index + 0.5));
    context.restore();
  }
}

/** @type {(renderer: CanvasRenderer, scene: Scene, bar: Bar | undefined) => void} */
function drawMatrix(renderer, scene, bar) {
  const [{ theme, scale }, { columns, current, source, final_count }] = [renderer, scene];
  const size = columns.length;
  const highlights = new Map(
    bar
      ? [[bar.death !== null && isDead(scene, bar) ? bar.death : bar.birth, CYCLE_COLOR]]
      : [
          [source ?? -1, SOURCE_COLOR],
          [current, CURRENT_COLOR],
        ],
  );
  const row = bar ? bar.birth : columns[current]?.at(-1);
  if (row !== undefined) renderer.drawBox([0, size, -row - 1, -row], { fill: theme.grid });
  const [isLarge, gap] = [scale.xZoom >= MIN_LABEL_PIXELS, scale.xZoom > 5 ? 0.07 : 0];
  for (const [j, rows] of columns.entries()) {
    const highlight = highlights.get(j);
    const plainColor = j < final_count || current < 0 ? theme.text : theme.border;
    const color = highlight === undefined ? plainColor : theme.getColor(highlight);
    if (highlight !== undefined)
      renderer.drawBox([j, j + 1, -size, 0], { fill: color, alpha: 0.18 });
    if (isLarge) {
      renderer.drawSegment([j, 0], [j, -size], { stroke: theme.grid });
      renderer.drawSegment([0, -j], [size, -j], { stroke: theme.grid });
    }
    for (const i of rows)
      renderer.drawBox([j + gap, j + 1 - gap, -i - 1 + gap, -i - gap], { fill: color });
    if (rows.length && j < final_count && scale.xZoom > 5) {
      const center = [j + 0.5, -rows[rows.length - 1] - 0.5];
      renderer.drawMarker(center, { fill: theme.background, radius: 0.2 * scale.xZoom });
    }
  }
  drawMatrixLabels(renderer, scene.names);
}

/** @type {(renderer: CanvasRenderer, scene: Scene, selected: Bar | undefined) => void} */
function drawBarcode(renderer, scene, selected) {
  const [{ theme, scale }, { bars, names, current }] = [renderer, scene];
  if (current < 0) return;
  const currentRadius = Math.min(scene.values[current], scene.max_radius);
  const width = Math.min(8, 0.6 * scale.yZoom);
  renderer.drawVerticalLine(currentRadius, { stroke: theme.foreground, dash: [4, 3] });
  for (const [row, bar] of bars.entries()) {
    if (!isBorn(scene, bar)) continue;
    const color = theme.getColor(bar === selected ? CYCLE_COLOR : DEGREE_COLORS[bar.degree]);
    const [birth, death] = getDrawnInterval(scene, bar);
    const openEnd = scene.final_count === names.length ? scale.right : currentRadius;
    const end = isDead(scene, bar) ? death : openEnd;
    renderer.drawSegment([birth, -row], [end, -row], { stroke: color, width });
    const radius = Math.max(width / 2, 1.5);
    if (!isDead(scene, bar))
      renderer.drawMarker([end, -row], { fill: theme.background, stroke: color, radius });
    else if (bar.is_instant) renderer.drawMarker([end, -row], { fill: color, marker: "cross" });
    if (scale.yZoom < 2 * MIN_LABEL_PIXELS) continue;
    const killer = bar.death !== null && isDead(scene, bar) ? ` → ${names[bar.death]}` : "";
    const align = scale.x(birth) > scale.width / 2 ? "right" : "left";
    const anchor = align === "left" ? birth : Math.min(end, scale.right);
    renderer.drawText([anchor, -row], names[bar.birth] + killer, { align, dy: -11 });
  }
}

/** @type {(scene: Scene, bar: Bar) => string} */
function describeBar({ names }, { birth, death, degree, interval, cycle }) {
  const [start, end] = interval.map((value) => formatNumber(value));
  const fate = death === null ? "never dies" : `dies with ${names[death]} at ${end}`;
  const chain = cycle.length > 8 ? `${cycle.length} edges` : cycle.map((i) => names[i]).join(" + ");
  const feature = degree ? "loop" : "component";
  return `This ${feature} is born with ${names[birth]} at ${start}, and ${fate}. Cycle: ${chain}.`;
}

/** @type {(theme: Theme, scene: Scene) => LegendEntry[]} */
function getLegendEntries(theme, scene) {
  const alive = scene.bars.filter((bar) => isBorn(scene, bar) && !isDead(scene, bar));
  const degreeEntries = ["Components", "Loops"].map((text, degree) => ({
    text,
    value: `${alive.filter((bar) => bar.degree === degree).length}`,
    color: theme.getColor(DEGREE_COLORS[degree]),
  }));
  return [
    { text: "Columns", value: `${scene.columns.length}` },
    ...degreeEntries,
    { text: "Current column", color: theme.getColor(CURRENT_COLOR), marker: "square" },
    { text: "Column to add", color: theme.getColor(SOURCE_COLOR), marker: "square" },
  ];
}

/** @param {View<State>} view */
function addControls(view) {
  const controls = new Controls(view);
  controls.addButtonGroup({
    ...bindTrait(view, "complex", "Complex"),
    choices: [
      ["alpha", "Alpha"],
      ["cech", "Čech"],
      ["rips", "Rips"],
    ],
  });
  const getLastStep = () => view.get("n_steps");
  const get = () => Math.min(view.get("step") ?? Infinity, getLastStep());
  // null keeps the reduction finished when an edit changes the number of steps.
  const set = (/** @type {number} */ step) =>
    view.edit({ step: step >= getLastStep() ? null : Math.max(step, 0) });
  controls.addPlayer({
    label: "Step",
    get,
    set,
    range: () => [0, getLastStep()],
    step: 1,
    seconds: () => Math.min(1.2 * getLastStep(), 30),
    formatValue: (step) => `${step} of ${getLastStep()}`,
  });
  const group = controls.addGroup();
  controls.addButton("Back", () => set(get() - 1), group);
  controls.addButton("Next", () => set(get() + 1), group);
}

/** @param {View<State>} view */
function buildView(view) {
  addControls(view);
  /** The column under the pointer, or the birth column of the bar under it. */
  const selectedColumn = view.createLocalState(-1);
  const getSelectedBar = () =>
    view.withScene((scene) =>
      scene.bars.find((bar) => {
        const column = selectedColumn.get();
        return column < scene.final_count && (bar.birth === column || bar.death === column);
      }),
    );
  const row = view.addRow("panels");
  new Panel(view, row, {
    name: "Complex",
    title: () => (getSelectedBar() ? "Complex at the bar's birth" : "Complex"),
    aspect: 1.1,
    frame: () => view.get("_view_config").frame,
    equal: () => true,
    ...createPointGestures({
      getSets: () => [view.get("points")],
      replaceSet: (_, points) => view.edit({ points }),
    }),
    draw(renderer) {
      const [scene, points] = [view.get("_scene"), view.get("points")];
      if (scene) drawComplex(renderer, scene, points, getSelectedBar());
      else renderer.drawMarkers(points, { fill: renderer.theme.foreground, radius: 3 });
    },
  });
  new Panel(view, row, {
    name: "Matrix",
    aspect: 1,
    frame: () => view.withScene(getMatrixFrame),
    axes: () => [
      { ticks: false, label: "simplices" },
      { ticks: false, label: "faces" },
    ],
    draw: (renderer) => view.withScene((scene) => drawMatrix(renderer, scene, getSelectedBar())),
    getTargets: () =>
      view.withScene(({ columns, final_count }) =>
        columns.slice(0, final_count).map((rows, j) => [j + 0.5, -(rows.at(-1) ?? j) - 0.5]),
      ) ?? [],
    hover: (position) => selectedColumn.set(position ? Math.floor(position[0]) : -1),
  });
  new Panel(view, row, {
    name: "Barcode",
    aspect: 0.75,
    frame: () =>
      view.withScene(({ max_radius, bars }) => [
        -0.05 * max_radius,
        1.1 * max_radius,
        -bars.length + 0.4,
        0.9,
      ]),
    axes: () => [{ label: "radius" }, { ticks: false }],
    draw: (renderer) => view.withScene((scene) => drawBarcode(renderer, scene, getSelectedBar())),
    getTargets: () =>
      view.withScene((scene) =>
        scene.bars.flatMap((bar, index) =>
          isBorn(scene, bar) ? [[getDrawnInterval(scene, bar)[0], -index]] : [],
        ),
      ) ?? [],
    hover(position) {
      const bar = position && view.get("_scene")?.bars[Math.round(-position[1])];
      selectedColumn.set(bar?.birth ?? -1);
    },
  });
  const captionLine = appendElement("div", "legend", view.body, { "aria-live": "polite" });
  const caption = appendElement("span", "value tda-caption", captionLine);
  view.onUpdate(() => {
    const [scene, bar] = [view.get("_scene"), getSelectedBar()];
    setText(caption, scene && bar ? describeBar(scene, bar) : (scene?.caption ?? ""));
  });
  view.addFooter(
    () => view.withScene((scene) => getLegendEntries(view.theme, scene)) ?? [],
    () =>
      "A square is a 1, and a dot marks a pivot. Point at a bar or a column to see its cycle. " +
      "Drag a vertex, or double-click to add or remove one.",
  );
}

export default defineWidget(buildView);
