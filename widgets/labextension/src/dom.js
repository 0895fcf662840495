/** DOM construction. Strings enter the page only as text nodes and attribute values. */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} name The class, without its prefix "tdalab-course-".
 * @param {(Node | string)[]} children
 * @param {Record<string, string>} attributes
 */
export function createElement(tag, name, children = [], attributes = {}) {
  const element = document.createElement(tag);
  element.className = `tdalab-course-${name}`;
  element.append(...children);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

/**
 * @param {string} name
 * @param {(Node | string)[]} children
 * @param {() => void} onClick
 * @param {Record<string, string>} attributes
 */
export function createButton(name, children, onClick, attributes = {}) {
  const button = createElement("button", name, children, { type: "button", ...attributes });
  button.addEventListener("click", () => onClick());
  return button;
}

/**
 * Set the text only if it differs, because a screen reader announces every change.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
