/** One lesson in the panel: a summary row that expands to its exercises and actions. */

import { createButton, createElement, setText } from "./dom.js";
import { formatLessonName } from "./text.js";

/** @import { ExerciseState, Lesson } from "./api.js" */
/** @import { PanelActions } from "./panel_view.js" */

/** Each state has its own symbol, so that colour is never the only cue. */
const STATES = {
  blank: { symbol: "○", label: "not started" },
  edited: { symbol: "◐", label: "not checked yet" },
  wrong: { symbol: "✗", label: "not right yet" },
  right: { symbol: "✓", label: "solved" },
};
const FILE_STATUSES = {
  outdated: { badge: "new version", note: "Update moves your work into the new version." },
  damaged: { badge: "damaged", note: "This file cannot be read. Reset keeps it beside a new one." },
  unrecognized: { badge: "", note: "This file is not a copy that tdalab wrote." },
  missing: { badge: "", note: "" },
  current: { badge: "", note: "" },
};

/** The elements are created once and then updated, so that they keep the keyboard focus. */
export class LessonView {
  #lesson;
  #badge = createElement("span", "badge");
  #score = createElement("span", "score");
  #note = createElement("p", "note");
  #exercises;
  #buttons;

  /**
   * @param {Lesson} lesson
   * @param {PanelActions} actions
   */
  constructor(lesson, actions) {
    this.#lesson = lesson;
    this.#exercises = lesson.exercises.map(({ number, level, title }) => {
      const symbol = createElement("span", "symbol", [], { "aria-hidden": "true" });
      const label = createElement("span", "label", [`${number} ${title}`]);
      const open = () => actions.openLesson({ path: this.#lesson.path, exercise: number });
      const button = createButton("exercise", [symbol, label], open, { "data-exercise": number });
      return { button, symbol, description: `Exercise ${number} (${level}): ${title}` };
    });

    /** @type {(verb: string, onClick: () => void) => HTMLButtonElement} */
    const createAction = (verb, onClick) =>
      createButton("button", [verb], onClick, {
        "aria-label": `${verb} ${formatLessonName(lesson)}`,
      });
    this.#buttons = {
      open: createAction("Open", () => actions.openLesson({ path: this.#lesson.path })),
      resume: createAction("Resume", () =>
        actions.openLesson({ path: this.#lesson.path, resume: true }),
      ),
      upgrade: createAction("Update", () => actions.replaceLesson(this.#lesson, "upgrade")),
      reset: createAction("Reset", () => actions.replaceLesson(this.#lesson, "reset")),
    };

    const summary = createElement("summary", "summary", [
      createElement("span", "number", [`${lesson.number ?? ""}`]),
      createElement("span", "label", [lesson.title, " ", this.#badge]),
      this.#score,
    ]);
    this.element = createElement(
      "details",
      "lesson",
      [
        summary,
        ...this.#exercises.map(({ button }) => button),
        this.#note,
        createElement("div", "actions", Object.values(this.#buttons)),
      ],
      { "data-lesson": lesson.name },
    );
  }

  /** @param {Lesson} lesson */
  update(lesson) {
    this.#lesson = lesson;
    const { file_status, progress } = lesson;
    const states = progress.exercises.map(({ state }) => state);
    for (const [index, state] of states.entries()) this.#updateExercise(index, state);

    const solvedCount = states.filter((state) => state === "right").length;
    setText(this.#score, states.length ? `${solvedCount}/${states.length}` : "");
    this.#score.title = `${solvedCount} of ${states.length} exercises solved`;
    this.#score.toggleAttribute("data-complete", solvedCount === states.length);
    setText(this.#badge, FILE_STATUSES[file_status].badge);
    setText(this.#note, FILE_STATUSES[file_status].note);

    this.#buttons.open.hidden = file_status === "damaged";
    this.#buttons.resume.hidden = progress.resume_index === null;
    this.#buttons.upgrade.hidden = file_status !== "outdated";
    this.#buttons.reset.hidden = file_status === "missing";
  }

  /**
   * @param {number} index
   * @param {ExerciseState} state
   */
  #updateExercise(index, state) {
    const { button, symbol, description } = this.#exercises[index];
    button.dataset.state = state;
    button.title = `${description}, ${STATES[state].label}`;
    button.ariaLabel = button.title;
    setText(symbol, STATES[state].symbol);
  }
}
