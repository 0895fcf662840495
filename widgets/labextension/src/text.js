/** Phrases that several modules show. */

/** @import { Lesson } from "./api.js" */

/** @param {Lesson} lesson */
export function formatLessonName({ number }) {
  return number === null ? "the contents" : `lesson ${number}`;
}

/**
 * @param {number} count
 * @param {string} noun In the singular.
 */
export function formatCount(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
