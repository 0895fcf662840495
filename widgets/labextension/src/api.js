/** The client of the routes in tdalab/classroom/server.py. */

import { ServerConnection } from "./host.js";

/** @import { ServerSettings } from "./jupyterlab.d.ts" */

/** @typedef {"blank" | "edited" | "wrong" | "right"} ExerciseState */

/**
 * @typedef {object} LessonProgress
 * @property {{number: string, state: ExerciseState, cell_index: number | null}[]} exercises
 * @property {number | null} resume_index The cell where the learner stopped; null if not started.
 * @property {number[]} setup_indices The cells to run to bring a new kernel to that point.
 */

/**
 * @typedef {object} Lesson
 * @property {string} name The file name.
 * @property {string} path The path from the server's root.
 * @property {number | null} number Null for the contents.
 * @property {string} title
 * @property {{number: string, level: string, title: string}[]} exercises
 * @property {"missing" | "damaged" | "unrecognized" | "outdated" | "current"} file_status
 * @property {number} modified_time Seconds since the epoch.
 * @property {LessonProgress} progress
 */

const EXTENSION_MISSING =
  "The server has not loaded tdalab. Restart Jupyter in the environment where it is installed.";

export class CourseApi {
  #settings;

  /** @param {ServerSettings} settings */
  constructor(settings) {
    this.#settings = settings;
  }

  /** @returns {Promise<{lessons: Lesson[], is_binder: boolean}>} */
  async getCourse() {
    return (await this.#request("GET", "course")).json();
  }

  /**
   * @param {string[]} openPaths Documents that must not be replaced.
   * @returns {Promise<{path: string, notices: string[]}>} The path of the contents.
   */
  async copyCourse(openPaths) {
    return (await this.#request("POST", "course", { openPaths })).json();
  }

  /**
   * @param {string} name
   * @param {string} notebookJson
   * @returns {Promise<LessonProgress>}
   */
  async computeProgress(name, notebookJson) {
    return (await this.#request("POST", `lessons/${name}/progress`, { body: notebookJson })).json();
  }

  /**
   * @param {string} name
   * @param {"reset" | "upgrade"} action
   * @param {string[]} openPaths
   * @returns {Promise<{backup: string | null}>} The new name of the old file.
   */
  async replaceLesson(name, action, openPaths) {
    return (await this.#request("POST", `lessons/${name}/${action}`, { openPaths })).json();
  }

  /** @returns {Promise<{content: Blob, omitted: {count: number, examples: string[]}}>} */
  async downloadArchive() {
    const response = await this.#request("GET", "archive");
    const omitted = JSON.parse(/** @type {string} */ (response.headers.get("X-Omitted-Files")));
    return { content: await response.blob(), omitted };
  }

  /**
   * @param {Blob} body The zip file.
   * @param {string[]} openPaths
   * @returns {Promise<{restored: string[], renamed: string[]}>}
   */
  async restoreArchive(body, openPaths) {
    return (await this.#request("PUT", "archive", { body, openPaths })).json();
  }

  /**
   * Send a request, and throw an error whose message is for the learner unless it succeeds.
   * @param {string} method
   * @param {string} route
   * @param {{body?: BodyInit, openPaths?: string[]}} options
   */
  async #request(method, route, { body, openPaths = [] } = {}) {
    const query = new URLSearchParams(openPaths.map((path) => ["open", path]));
    const url = `${this.#settings.baseUrl}tdalab/${route}${query.size ? `?${query}` : ""}`;
    const response = await ServerConnection.makeRequest(
      url,
      { method, body },
      this.#settings,
    ).catch((cause) => {
      throw new Error("The Jupyter server cannot be reached.", { cause });
    });
    if (response.ok) return response;
    const { message } = await response.json().catch(() => ({}));
    const fallback = `The server answered with status ${response.status}.`;
    throw new Error(message ?? (response.status === 404 ? EXTENSION_MISSING : fallback));
  }
}
