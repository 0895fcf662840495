/** The content of the sidebar panel, rendered from the store. */

import { BINDER_NOTICE } from "./binder.js";
import { createButton, createElement, setText } from "./dom.js";
import { LessonView } from "./lesson_view.js";
import { formatLessonName } from "./text.js";

/** @import { Lesson } from "./api.js" */
/** @import { Destination } from "./navigation.js" */
/** @import { CourseStore } from "./store.js" */

/**
 * @typedef {object} PanelActions
 * @property {() => void} openCourse
 * @property {() => void} resumeCourse
 * @property {(destination: Destination) => void} openLesson
 * @property {(lesson: Lesson, action: "reset" | "upgrade") => void} replaceLesson
 * @property {() => void} downloadWork
 * @property {() => void} restoreWork
 */

export class PanelView {
  #store;
  #actions;
  #total = createElement("p", "total");
  #progressBar = createElement("progress", "bar", [], { "aria-hidden": "true" });
  #binderNotice = createElement("p", "warning", [BINDER_NOTICE]);
  #error = createElement("p", "warning", [], { role: "alert" });
  #message = createElement("p", "message", [], { role: "status" });
  #list = createElement("div", "list");
  #resumeButton;
  #downloadButton;
  /** @type {Map<string, LessonView>} By file name. */
  #lessonViews = new Map();
  #currentPath = "";

  /**
   * @param {CourseStore} store
   * @param {PanelActions} actions
   */
  constructor(store, actions) {
    this.#store = store;
    this.#actions = actions;
    this.#resumeButton = createButton("primary", [], actions.resumeCourse);
    this.#downloadButton = createButton("button", ["Download"], actions.downloadWork, {
      title: "Save all your work as one zip file",
    });
    const restoreButton = createButton("button", ["Restore…"], actions.restoreWork, {
      title: "Bring back the work in a downloaded zip file",
    });
    this.element = createElement("section", "panel", [
      createElement("header", "header", [
        createElement("h2", "heading", ["TDA course"]),
        this.#total,
        this.#progressBar,
        this.#resumeButton,
        this.#error,
      ]),
      this.#list,
      createElement("footer", "footer", [
        this.#message,
        this.#binderNotice,
        createElement("div", "actions", [this.#downloadButton, restoreButton]),
      ]),
    ]);
    this.element.ariaLabel = "TDA course";
    store.addEventListener("change", () => this.#render());
    this.#render();
  }

  focus() {
    this.#resumeButton.focus();
  }

  /**
   * Expand and highlight the lesson at `path`, which is the current notebook.
   * @param {string} path
   */
  setCurrentPath(path) {
    this.#currentPath = path;
    this.#render();
  }

  #render() {
    const { lessons, lastLesson, isBinder, error, message } = this.#store;
    const exercises = lessons.flatMap(({ progress }) => progress.exercises);
    const solvedCount = exercises.filter(({ state }) => state === "right").length;
    setText(this.#total, lessons.length ? `${solvedCount} of ${exercises.length} solved` : "");
    Object.assign(this.#progressBar, { max: exercises.length || 1, value: solvedCount });
    setText(
      this.#resumeButton,
      lastLesson ? `Resume ${formatLessonName(lastLesson)}` : "Start the course",
    );
    setText(this.#error, error);
    setText(this.#message, message);
    this.#binderNotice.hidden = !isBinder;
    this.#downloadButton.disabled = lessons.every(({ file_status }) => file_status === "missing");
    for (const lesson of lessons) this.#renderLesson(lesson);
  }

  /** @param {Lesson} lesson */
  #renderLesson(lesson) {
    let view = this.#lessonViews.get(lesson.name);
    if (!view) {
      view = new LessonView(lesson, this.#actions);
      this.#lessonViews.set(lesson.name, view);
      this.#list.append(view.element);
    }
    view.update(lesson);
    const isCurrent = lesson.path === this.#currentPath;
    if (isCurrent && view.element.ariaCurrent !== "true" && lesson.exercises.length) {
      view.element.open = true;
      view.element.scrollIntoView({ block: "nearest" });
    }
    view.element.ariaCurrent = String(isCurrent);
  }
}
