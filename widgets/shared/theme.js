/** The page's foreground and background colours, and the colour-blind-safe palette of tdalab's plots. */

/** Beyond this many hues, the marker also changes, for colour-blind readers. */
const DISTINCT_HUE_COUNT = 8;
/** @type {Marker[]} */
const MARKERS = ["circle", "diamond", "square"];

/** @typedef {"circle" | "diamond" | "square" | "triangle" | "cross"} Marker */

/** Parse "#rrggbb" into red, green and blue. */
export const parseColor = (/** @type {string} */ color) =>
  [1, 3, 5].map((start) => Number.parseInt(color.slice(start, start + 2), 16));

/** @type {(from: string, to: string, fraction: number) => string} */
export function mixColors(from, to, fraction) {
  const target = parseColor(to);
  const blend = parseColor(from).map((value, i) =>
    Math.round(value + fraction * (target[i] - value)),
  );
  return `#${blend.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
}

export class Theme {
  /** @type {Map<string, string>} */ #tints = new Map();

  /**
   * @param {HTMLElement} root An element whose background follows the page's theme.
   * @param {string[]} palette
   */
  constructor(root, palette) {
    const style = getComputedStyle(root);
    const rgb = (style.backgroundColor.match(/[\d.]+/g) ?? ["255", "255", "255"]).slice(0, 3);
    this.background = `#${rgb.map((part) => (+part | 0).toString(16).padStart(2, "0")).join("")}`;
    this.isDark = parseColor(this.background)[1] < 128;
    this.foreground = this.isDark ? "#ececec" : "#22262b";
    this.text = this.getTint(this.foreground, 0.7);
    this.muted = this.getTint(this.foreground, 0.45);
    this.border = this.getTint(this.foreground, 0.22);
    this.grid = this.getTint(this.foreground, 0.07);
    this.palette = this.isDark
      ? palette.map((color) => mixColors(color, "#ffffff", 0.15))
      : palette;
    this.font = style.fontFamily;
  }

  /** The colour of a cluster or series. Outliers, labelled -1, are grey. */
  getColor(/** @type {number} */ label) {
    return label < 0 ? this.muted : this.palette[label % this.palette.length];
  }

  /** The marker of a cluster. */
  getMarker(/** @type {number} */ label) {
    return label < 0 ? "cross" : MARKERS[Math.floor(label / DISTINCT_HUE_COUNT) % MARKERS.length];
  }

  /**
   * Blend `color` into the background. The result is opaque, so overlaps do not darken.
   * @type {(color: string, strength: number) => string}
   */
  getTint(color, strength) {
    // Low opacities have less contrast on a dark background.
    const boosted = this.isDark && color !== this.foreground ? strength ** 0.75 : strength;
    const key = color + strength;
    const tint = this.#tints.get(key) ?? mixColors(this.background, color, boosted);
    this.#tints.set(key, tint);
    return tint;
  }
}
