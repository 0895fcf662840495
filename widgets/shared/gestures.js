/** Maps mouse, pen, touch and keyboard events to a panel's gesture callbacks. */

import { appendElement, isNotebookShortcut } from "./dom.js";
import { clamp } from "./numbers.js";

/** @import { Panel } from "./panel.js" */
/** @import { Point, Scale } from "./renderer.js" */

/**
 * Positions are in data coordinates.
 * @typedef {object} Gestures
 * @property {(position: Point | null, scale: Scale) => void} [hover] null when the pointer leaves.
 * @property {(position: Point, scale: Scale) => Drag | undefined} [press] Without a drag, it pans.
 * @property {(position: Point, scale: Scale) => void} [toggle] A double click or tap, or Enter.
 * @property {(position: Point, scale: Scale) => void} [activate] Enter, if it differs from `toggle`.
 * @property {() => Point[]} [getTargets] The points that the N key cycles through.
 */
/** @typedef {(position: Point) => void} Drag */

const DOUBLE_TAP_MS = 450;
const TAP_PIXELS = 8;
/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {(a: Point, b: Point) => number} */
const getDistance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** @type {(panel: Panel, event: MouseEvent) => Point} */
function getEventPixel({ area }, event) {
  const { x, y } = area.getBoundingClientRect();
  return [event.clientX - x, event.clientY - y];
}

/** @type {(panel: Panel, pixel: Point) => Point} */
const clampToArea = ({ scale }, [x, y]) => [clamp(x, 0, scale.width), clamp(y, 0, scale.height)];

/** @type {(pixel: Point, event: KeyboardEvent) => Point} */
function moveByArrowKey([x, y], { key, shiftKey }) {
  const stride = shiftKey ? 20 : 4;
  return [x + stride * ARROWS[key][0], y + stride * ARROWS[key][1]];
}

/** The pointer or the keyboard cursor, in pixel coordinates. */
class Cursor {
  /** @type {Drag | undefined} */ drag;

  /** @param {Panel} panel */
  constructor(panel) {
    this.panel = panel;
  }

  press(/** @type {Point} */ pixel) {
    const { options, scale } = this.panel;
    this.move(pixel);
    this.drag = options.press?.(scale.toData(pixel), scale);
    this.panel.isDragging = this.drag !== undefined;
  }

  move(/** @type {Point} */ pixel) {
    const { area, options, scale } = this.panel;
    const position = scale.toData(clampToArea(this.panel, pixel));
    this.drag?.(position);
    options.hover?.(position, scale);
    const isOnTarget =
      options.press && scale.findNearest(options.getTargets?.() ?? [], position) >= 0;
    area.style.cursor = isOnTarget ? "grab" : "";
  }

  toggle(/** @type {Point} */ pixel) {
    this.panel.options.toggle?.(this.panel.scale.toData(pixel), this.panel.scale);
  }

  release() {
    this.drag = undefined;
    this.panel.isDragging = false;
    this.panel.view.requestPaint();
  }

  leave() {
    this.panel.options.hover?.(null, this.panel.scale);
    this.release();
  }
}

/** @param {Panel} panel */
export function attachGestures(panel) {
  const cursor = new Cursor(panel);
  // In a panel without a `press` handler, a touch scrolls the notebook.
  panel.area.style.touchAction = panel.options.press ? "none" : "pan-y";
  attachPointers(panel, cursor);
  attachTaps(panel, cursor);
  attachKeys(panel, cursor);
  panel.view.listen(panel.area, "wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    panel.zoom(Math.exp(-clamp(event.deltaY, -30, 30) / 100), getEventPixel(panel, event));
  });
}

/** @type {(panel: Panel, cursor: Cursor) => void} */
function attachPointers(panel, cursor) {
  const { area, view } = panel;
  /** @type {Map<number, Point>} */
  const activePointers = new Map();
  view.listen(area, "pointerdown", (event) => {
    if (event.button !== 0 || event.target !== area) return;
    area.setPointerCapture(event.pointerId);
    activePointers.set(event.pointerId, getEventPixel(panel, event));
    if (activePointers.size === 1 && !event.altKey) cursor.press(getEventPixel(panel, event));
    else cursor.release();
  });
  view.listen(area, "pointermove", (event) => {
    if (event.target !== area) return;
    const [previous, current] = [activePointers.get(event.pointerId), getEventPixel(panel, event)];
    if (previous) activePointers.set(event.pointerId, current);
    const otherPointer = [...activePointers.values()].find((pixel) => pixel !== current);
    if (previous && otherPointer) {
      panel.zoom(
        getDistance(current, otherPointer) / getDistance(previous, otherPointer) || 1,
        otherPointer,
      );
    } else if (previous && !cursor.drag && panel.isZoomed) {
      panel.pan([current[0] - previous[0], current[1] - previous[1]]);
    } else cursor.move(current);
  });
  view.listen(area, "lostpointercapture", (event) => {
    if (activePointers.delete(event.pointerId)) cursor.release();
  });
  view.listen(area, "pointerleave", (event) => {
    // Every touch ends with "pointerleave", which must not clear the highlight.
    if (event.pointerType !== "touch" && !panel.isDragging) cursor.leave();
  });
}

/**
 * Not every touch screen sends "dblclick", so count the taps.
 * @type {(panel: Panel, cursor: Cursor) => void}
 */
function attachTaps(panel, cursor) {
  let lastTap = { time: -Infinity, pixel: [0, 0] };
  let isSecond = false;
  panel.view.listen(panel.area, "pointerdown", (event) => {
    const pixel = getEventPixel(panel, event);
    const isWithinInterval = event.timeStamp - lastTap.time < DOUBLE_TAP_MS;
    isSecond = !isSecond && isWithinInterval && getDistance(pixel, lastTap.pixel) < 2 * TAP_PIXELS;
    lastTap = { time: event.timeStamp, pixel };
  });
  panel.view.listen(panel.area, "pointerup", (event) => {
    const isTap =
      event.target === panel.area &&
      getDistance(getEventPixel(panel, event), lastTap.pixel) < TAP_PIXELS;
    if (!isTap) lastTap.time = -Infinity;
    else if (isSecond) cursor.toggle(lastTap.pixel);
  });
}

/** @type {(panel: Panel, cursor: Cursor) => void} */
function attachKeys(panel, cursor) {
  const { area, options, view } = panel;
  const crosshair = appendElement("div", "crosshair", area, { hidden: "" });
  /** @type {Point | undefined} */
  let pixel;
  let targetIndex = -1;
  const getCursorPixel = () => pixel ?? [panel.scale.width / 2, panel.scale.height / 2];
  const moveCursor = (/** @type {Point} */ target) => {
    pixel = clampToArea(panel, target);
    crosshair.hidden = false;
    Object.assign(crosshair.style, { left: `${pixel[0]}px`, top: `${pixel[1]}px` });
    cursor.move(pixel);
  };
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    " ": () => (cursor.drag ? cursor.release() : cursor.press(getCursorPixel())),
    Enter: () => {
      moveCursor(getCursorPixel());
      (options.activate ?? options.toggle)?.(panel.scale.toData(getCursorPixel()), panel.scale);
    },
    n: () => {
      const getTargets = cursor.drag ? [] : (options.getTargets?.() ?? []);
      if (getTargets.length)
        moveCursor(panel.scale.toPixel(getTargets[++targetIndex % getTargets.length]));
    },
    "+": () => panel.zoom(1.5, getCursorPixel()),
    "=": () => panel.zoom(1.5, getCursorPixel()),
    "-": () => panel.zoom(1 / 1.5, getCursorPixel()),
    0: () => panel.resetZoom(),
  };
  view.listen(area, "keydown", (event) => {
    const action =
      event.key in ARROWS
        ? () => moveCursor(moveByArrowKey(getCursorPixel(), event))
        : actions[event.key];
    if (!action || event.target !== area || isNotebookShortcut(event)) return;
    event.preventDefault();
    action();
  });
  view.listen(area, "blur", () => {
    crosshair.hidden = true;
    cursor.leave();
  });
}

/**
 * @param {Panel} panel
 * @param {HTMLElement} handle
 * @param {() => Point | undefined} getPosition
 * @param {Drag} move
 */
export function attachHandle(panel, handle, getPosition, move) {
  const { view } = panel;
  const getHandlePixel = () => panel.scale.toPixel(getPosition() ?? [0, 0]);
  const moveTo = (/** @type {Point} */ pixel) =>
    move(panel.scale.toData(clampToArea(panel, pixel)));
  /** @type {Point | undefined} The offset from the pointer to the handle's centre. */
  let pointerOffset;
  view.listen(handle, "pointerdown", (event) => {
    if (event.button !== 0) return;
    handle.setPointerCapture(event.pointerId);
    handle.focus({ preventScroll: true });
    pointerOffset = getEventPixel(panel, event).map(
      (value, axis) => getHandlePixel()[axis] - value,
    );
    panel.isDragging = true;
  });
  view.listen(handle, "pointermove", (event) => {
    const [x, y] = getEventPixel(panel, event);
    if (pointerOffset) moveTo([x + pointerOffset[0], y + pointerOffset[1]]);
  });
  view.listen(handle, "lostpointercapture", () => {
    pointerOffset = undefined;
    panel.isDragging = false;
    view.requestPaint();
  });
  view.listen(handle, "keydown", (event) => {
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    moveTo(moveByArrowKey(getHandlePixel(), event));
  });
}
