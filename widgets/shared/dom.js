/** DOM helpers. Text is always set through `textContent`, never parsed as HTML. */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} name Its class, after the prefix "tda-".
 * @param {Element} parent
 * @param {Record<string, string>} attributes
 */
export function appendElement(tag, name, parent, attributes = {}) {
  const element = parent.appendChild(document.createElement(tag));
  element.className = `tda-${name}`;
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

/**
 * Skip unchanged text, which would trigger a reflow and a screen reader announcement.
 * @type {(element: Element, text: string) => void}
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Modified keys propagate to the notebook. Unmodified ones would move or delete its cells. */
export const isNotebookShortcut = (/** @type {KeyboardEvent} */ event) =>
  event.ctrlKey ||
  event.metaKey ||
  event.altKey ||
  event.key === (event.shiftKey ? "Enter" : "Escape");

/** @type {(width: number, height: number) => CanvasRenderingContext2D} */
export function createOffscreenContext(width, height) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  return /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
}
