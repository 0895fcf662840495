/** The actions that open a lesson: at its start, at an exercise, or where the learner stopped. */

import { Notification } from "./host.js";
import { revealCell, runCells } from "./notebook.js";
import { formatCount, formatLessonName } from "./text.js";

/** @import { CourseApi, Lesson } from "./api.js" */
/** @import { Documents } from "./documents.js" */
/** @import { NotebookPanel } from "./jupyterlab.d.ts" */
/** @import { CourseStore } from "./store.js" */

/** @typedef {{path: string, exercise?: string, resume?: boolean}} Destination */

/** Passes a destination to the browser tab that Notebook opens for it. */
const STORAGE_KEY = "tdalab:destination";
const DESTINATION_TTL_MILLISECONDS = 120_000;

export class Navigation {
  #api;
  #store;
  #documents;
  /** @type {WeakSet<NotebookPanel>} */
  #resumingPanels = new WeakSet();
  /** @type {string[]} */
  #notificationIds = [];

  /**
   * @param {CourseApi} api
   * @param {CourseStore} store
   * @param {Documents} documents
   */
  constructor(api, store, documents) {
    this.#api = api;
    this.#store = store;
    this.#documents = documents;
  }

  /** Copy the lessons if necessary, and open the contents. */
  async openCourse() {
    const { path, notices } = await this.#api.copyCourse(this.#documents.listPaths());
    for (const id of this.#notificationIds) Notification.dismiss(id);
    this.#notificationIds = notices.map((text) => Notification.info(text, { autoClose: 15_000 }));
    await Promise.all([this.#documents.openNotebook(path), this.#store.refresh()]);
  }

  /** @param {Destination} destination */
  async openLesson(destination) {
    const { path } = destination;
    if (this.#store.findLesson(path)?.file_status !== "current") {
      await this.#api.copyCourse(this.#documents.listPaths());
    }
    if (this.#documents.opensInNewTab(path)) {
      const expiryTime = Date.now() + DESTINATION_TTL_MILLISECONDS;
      localStorage.setItem(STORAGE_KEY, JSON.stringify({ ...destination, expiryTime }));
    }
    const panel = await this.#documents.openNotebook(path);
    if (panel) await this.#store.watchNotebook(panel);
    await this.#store.refresh();
    const lesson = this.#store.findLesson(path);
    if (!panel || !lesson) return;
    if (this.#store.error) throw new Error(this.#store.error);
    if (destination.resume) await this.#resumeLesson(panel, lesson);
    if (destination.exercise) await this.#revealExercise(panel, lesson, destination.exercise);
  }

  /**
   * Continue the `openLesson` call of another browser tab, if that is why `panel` was opened.
   * @param {NotebookPanel} panel
   */
  async openStoredDestination(panel) {
    /** @type {Destination & {expiryTime: number} | null} */
    const destination = JSON.parse(localStorage.getItem(STORAGE_KEY) ?? "null");
    if (destination?.path !== panel.context.path) return;
    // The tab that stored the destination also creates a panel, and disposes of it at once.
    await panel.context.ready;
    if (panel.isDisposed) return;
    localStorage.removeItem(STORAGE_KEY);
    if (Date.now() < destination.expiryTime) await this.openLesson(destination);
  }

  /**
   * @param {NotebookPanel} panel
   * @param {Lesson} lesson
   * @param {string} number
   */
  async #revealExercise(panel, lesson, number) {
    const index = lesson.progress.exercises.find((item) => item.number === number)?.cell_index;
    if (index == null) {
      throw new Error(`The answer cell of exercise ${number} was deleted. Reset restores it.`);
    }
    const cells = panel.content.widgets;
    await revealCell(panel, cells[index]);
    // An exercise and its check need only the imports, which are the first code cell.
    await runCells(panel, cells.filter(({ model }) => model.type === "code").slice(0, 1));
  }

  /**
   * @param {NotebookPanel} panel
   * @param {Lesson} lesson
   */
  async #resumeLesson(panel, lesson) {
    const { resume_index, setup_indices } = lesson.progress;
    if (resume_index === null || this.#resumingPanels.has(panel)) return;
    const name = formatLessonName(lesson);
    const target = panel.content.widgets[resume_index];
    const cells = setup_indices.map((index) => panel.content.widgets[index]);
    this.#resumingPanels.add(panel);
    try {
      this.#store.setMessage(`Resuming ${name}: starting its kernel…`);
      await revealCell(panel, target);
      const { isComplete, errorCount } = await runCells(panel, cells, (index) =>
        this.#store.setMessage(`Resuming ${name}: running cell ${index + 1} of ${cells.length}…`),
      );
      // New outputs have moved the cell, but a learner who has gone elsewhere is left there.
      if (!panel.isDisposed && panel.content.activeCell === target) await revealCell(panel, target);
      const errors = errorCount ? ` ${formatCount(errorCount, "cell")} raised an error.` : "";
      this.#store.setMessage(
        isComplete ? `Resumed ${name}.${errors}` : `Stopped before ${name} was fully resumed.`,
      );
    } finally {
      this.#resumingPanels.delete(panel);
    }
  }
}
