/** The actions that replace, download or restore the learner's files. */

import { Dialog, showDialog } from "./host.js";
import { formatCount, formatLessonName } from "./text.js";

/** @import { CourseApi, Lesson } from "./api.js" */
/** @import { Documents } from "./documents.js" */
/** @import { CourseStore } from "./store.js" */

const OBJECT_URL_TTL_MILLISECONDS = 60_000;
const REPLACEMENTS = {
  reset: {
    verb: "Reset",
    pastTense: "Reset",
    description: "You get a blank copy.",
    createButton: Dialog.warnButton,
  },
  upgrade: {
    verb: "Update",
    pastTense: "Updated",
    description: "You get the new version, with your answers and your own cells in it.",
    createButton: Dialog.okButton,
  },
};

export class FileActions {
  #api;
  #store;
  #documents;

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

  /**
   * Ask for confirmation, and then reset or upgrade `lesson`.
   * @param {Lesson} lesson
   * @param {"reset" | "upgrade"} action
   */
  async replaceLesson(lesson, action) {
    const { verb, pastTense, description, createButton } = REPLACEMENTS[action];
    const name = formatLessonName(lesson);
    const { button } = await showDialog({
      title: `${verb} ${name}?`,
      body: `${description} Your present file, with any unsaved changes, is kept beside it.`,
      buttons: [Dialog.cancelButton(), createButton({ label: verb })],
    });
    if (!button.accept) return;
    const { backup } = await this.#documents.runWithNotebooksClosed([lesson.path], async () => {
      const result = await this.#api.replaceLesson(
        lesson.name,
        action,
        this.#documents.listPaths(),
      );
      // The old kernel holds the old answers, and the old version of the library.
      await this.#documents.shutDownKernel(lesson.path);
      return result;
    });
    await this.#store.refresh();
    this.#store.setMessage(`${pastTense} ${name}.${backup ? ` Your old file is ${backup}.` : ""}`);
  }

  /** Save the open documents of the course directory, and download it as a zip file. */
  async downloadWork() {
    const [{ path, name }] = (await this.#api.getCourse()).lessons;
    const directoryPrefix = path.slice(0, -name.length);
    await this.#documents.saveDocuments((path) => path.startsWith(directoryPrefix));
    const { content, omitted } = await this.#api.downloadArchive();
    const link = document.createElement("a");
    link.href = URL.createObjectURL(content);
    link.download = `tdalab-work-${new Date().toISOString().slice(0, 10)}.zip`;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), OBJECT_URL_TTL_MILLISECONDS);
    const omissions = omitted.count
      ? ` It lacks ${formatCount(omitted.count, "large or unreadable file")}, ` +
        `such as ${omitted.examples.join(", ")}.`
      : "";
    this.#store.setMessage(`Downloaded ${link.download}.${omissions}`);
  }

  /** Ask for a file that `downloadWork` made, and restore it. */
  async restoreWork() {
    const file = await chooseFile(".zip");
    if (!file) return;
    const paths = this.#store.lessons.map(({ path }) => path);
    const { restored, renamed } = await this.#documents.runWithNotebooksClosed(paths, () =>
      this.#api.restoreArchive(file, this.#documents.listPaths()),
    );
    await this.#store.refresh();
    const conflicts = renamed.length
      ? ` Your work here was kept, and the other version is beside it: ${renamed.join(", ")}.`
      : "";
    const count = restored.length + renamed.length;
    this.#store.setMessage(
      count ? `Restored ${formatCount(count, "file")}.${conflicts}` : "That work is already here.",
    );
  }
}

/**
 * @param {string} accept The file extensions to offer.
 * @returns {Promise<File | undefined>}
 */
function chooseFile(accept) {
  const input = Object.assign(document.createElement("input"), { type: "file", accept });
  return new Promise((resolve) => {
    input.addEventListener("change", () => resolve(input.files?.[0]));
    input.addEventListener("cancel", () => resolve(undefined));
    input.click();
  });
}
