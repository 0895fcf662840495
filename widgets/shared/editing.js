/** Moving, adding and removing the points of one or more sets. */

/** @import { Gestures } from "./gestures.js" */
/** @import { Point, Scale } from "./renderer.js" */

/**
 * @param {object} options
 * @param {() => Point[][]} options.getSets
 * @param {(set: number, points: Point[]) => void} options.replaceSet
 * @param {() => number} [options.getActiveSet] The index of the set that receives new points.
 * @param {(point: Point) => Point} [options.getDisplayPosition] The position at which a point is drawn.
 * @param {(position: Point, old: Point) => Point} [options.constrain] Maps a position to the nearest valid one.
 * @returns {Required<Pick<Gestures, "press" | "toggle" | "getTargets">>}
 */
export function createPointGestures({
  getSets,
  replaceSet,
  getActiveSet,
  getDisplayPosition,
  constrain = (position) => position,
}) {
  const getTargets = () =>
    getDisplayPosition ? getSets().flat().map(getDisplayPosition) : getSets().flat();
  /** @type {(position: Point, scale: Scale) => number[] | undefined} */
  const findPoint = (position, scale) => {
    const addresses = getSets().flatMap((points, set) => points.map((_, row) => [set, row]));
    return addresses[scale.findNearest(getTargets(), position)];
  };
  return {
    getTargets,
    press(start, scale) {
      const address = findPoint(start, scale);
      if (!address) return;
      const [set, row] = address;
      const old = getSets()[set][row];
      const origin = getDisplayPosition?.(old) ?? old;
      return (position) => {
        const moved = origin.map((value, axis) => value + position[axis] - start[axis]);
        if (row < getSets()[set]?.length)
          replaceSet(set, getSets()[set].with(row, constrain(moved, old)));
      };
    },
    toggle(position, scale) {
      const [set, row] = findPoint(position, scale) ?? [getActiveSet?.() ?? 0, -1];
      const points = getSets()[set];
      replaceSet(
        set,
        row < 0 ? [...points, constrain(position, position)] : points.toSpliced(row, 1),
      );
    },
  };
}
