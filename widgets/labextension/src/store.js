/**
 * The panel's state: the saved lessons, overlaid with the progress in open notebooks.
 * Nothing here is persisted. The server derives all of it from the notebooks.
 */

import { serializeNotebook } from "./notebook.js";

/** @import { CourseApi, Lesson, LessonProgress } from "./api.js" */
/** @import { NotebookPanel } from "./jupyterlab.d.ts" */

const DEBOUNCE_MILLISECONDS = 250;

/** Dispatches "change" whenever a property may have changed. */
export class CourseStore extends EventTarget {
  isBinder = false;
  /** The outcome of the latest action. */
  message = "";
  /** Why the state may be stale; empty if the latest request succeeded. */
  error = "";

  #api;
  /** @type {Lesson[]} */
  #savedLessons = [];
  /** @type {Map<NotebookPanel, {path: string, json: string, progress: LessonProgress}>} */
  #openNotebooks = new Map();
  /** @type {Set<NotebookPanel>} */
  #watchedPanels = new Set();
  /** Requests are sent in sequence, so that a slow response cannot replace a newer one. */
  #requestQueue = Promise.resolve();
  /** The path of the lesson that was last edited or run in this page. */
  #lastEditedPath = "";

  /** @param {CourseApi} api */
  constructor(api) {
    super();
    this.#api = api;
  }

  /** @returns {Lesson[]} */
  get lessons() {
    const progressByPath = new Map(
      this.#openNotebooks.values().map(({ path, progress }) => [path, progress]),
    );
    return this.#savedLessons.map((lesson) => ({
      ...lesson,
      progress: progressByPath.get(lesson.path) ?? lesson.progress,
    }));
  }

  /** The lesson that the learner worked on last, if they have started any. */
  get lastLesson() {
    const started = this.lessons.filter(({ progress }) => progress.resume_index !== null);
    return (
      started.find(({ path }) => path === this.#lastEditedPath) ??
      started.toSorted((a, b) => a.modified_time - b.modified_time).at(-1)
    );
  }

  /** @param {string} path */
  findLesson(path) {
    return this.lessons.find((lesson) => lesson.path === path);
  }

  /** @param {string} message */
  setMessage(message) {
    this.message = message;
    this.dispatchEvent(new Event("change"));
  }

  /** Read the saved lessons and the open notebooks again. */
  refresh() {
    return this.#enqueue(async () => {
      const course = await this.#api.getCourse();
      this.#savedLessons = course.lessons;
      this.isBinder = course.is_binder;
      for (const panel of this.#watchedPanels) await this.#updateProgress(panel);
    });
  }

  /**
   * Follow the edits and outputs of `panel` until it is closed.
   * @param {NotebookPanel} panel
   */
  async watchNotebook(panel) {
    await panel.context.ready;
    if (panel.isDisposed || this.#watchedPanels.has(panel)) return;
    let timer = 0;
    const scheduleUpdate = () => {
      if (!this.findLesson(panel.context.path) && !this.#openNotebooks.has(panel)) return;
      clearTimeout(timer);
      const update = () => this.#enqueue(() => this.#updateProgress(panel));
      timer = setTimeout(update, DEBOUNCE_MILLISECONDS);
    };
    this.#watchedPanels.add(panel);
    panel.context.model.contentChanged.connect(scheduleUpdate);
    panel.context.pathChanged.connect(scheduleUpdate);
    panel.disposed.connect(() => {
      clearTimeout(timer);
      this.#watchedPanels.delete(panel);
      if (this.#openNotebooks.delete(panel)) this.refresh();
    });
    scheduleUpdate();
  }

  /** @param {NotebookPanel} panel */
  async #updateProgress(panel) {
    const lesson = panel.isDisposed ? undefined : this.findLesson(panel.context.path);
    if (!lesson) {
      this.#openNotebooks.delete(panel);
      return;
    }
    const { path, name } = lesson;
    const json = serializeNotebook(panel);
    const previous = this.#openNotebooks.get(panel);
    if (previous?.json === json && previous.path === path) return;
    const progress = await this.#api.computeProgress(name, json);
    if (previous) this.#lastEditedPath = path;
    if (!panel.isDisposed) this.#openNotebooks.set(panel, { path, json, progress });
  }

  /** @param {() => Promise<void>} update */
  #enqueue(update) {
    this.#requestQueue = this.#requestQueue.then(async () => {
      try {
        await update();
        this.error = "";
      } catch (error) {
        this.error = /** @type {Error} */ (error).message;
      }
      this.dispatchEvent(new Event("change"));
    });
    return this.#requestQueue;
  }
}
