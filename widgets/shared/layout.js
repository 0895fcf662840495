/** Limits the height of a widget's panels, so that its controls and results are in view together. */

/** The height of JupyterLab's menu, tabs, toolbar and status bar, and of a cell's padding. */
const PAGE_CHROME_PIXELS = 160;
const MIN_AREA_PIXELS = 64;

/**
 * Scale the rows of panels in `root` by a common factor, until `root` fits in the window.
 * @param {HTMLElement} root
 */
export function fitToWindow(root) {
  const rows = /** @type {HTMLElement[]} */ ([...root.querySelectorAll(".tda-panels")]);
  for (const row of rows) row.style.removeProperty("--tda-fitted-height");
  // The second pass corrects for rows that wrap, or that reached MIN_AREA_PIXELS.
  for (let pass = 0; pass < 2; pass++) {
    const excess = root.offsetHeight - (window.innerHeight - PAGE_CHROME_PIXELS);
    if (excess <= 0) return;
    const heights = rows.map((row) =>
      Math.max(0, ...[...row.querySelectorAll(".tda-area")].map((area) => area.clientHeight)),
    );
    const factor = 1 - excess / heights.reduce((sum, height) => sum + height, 0);
    for (const [index, row] of rows.entries()) {
      const height = Math.max(MIN_AREA_PIXELS, Math.floor(factor * heights[index]));
      row.style.setProperty("--tda-fitted-height", `${height}px`);
    }
  }
}
