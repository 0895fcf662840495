/** Opening, saving and closing documents, in JupyterLab and in Notebook. */

/** @import { Application, DocumentManager, NotebookTracker } from "./jupyterlab.d.ts" */

/** Notebook opens a document in a new browser tab unless it is given this reference. */
const SAME_PAGE = { ref: "_noref" };

export class Documents {
  #app;
  #manager;
  #tracker;

  /**
   * @param {Application} app
   * @param {DocumentManager} manager
   * @param {NotebookTracker | null} tracker
   */
  constructor(app, manager, tracker) {
    this.#app = app;
    this.#manager = manager;
    this.#tracker = tracker;
  }

  /** The paths of the documents that this page has open, in any editor. */
  listPaths() {
    return [...new Set(this.#listDocuments().map(({ context }) => context.path))];
  }

  /**
   * Return whether `openNotebook` would open `path` in a new browser tab, as Notebook does.
   * @param {string} path
   */
  opensInNewTab(path) {
    return this.#app.name === "Jupyter Notebook" && !this.#findNotebook(path);
  }

  /**
   * Open or reveal a notebook, and return it once loaded, unless it is in a new browser tab.
   * @param {string} path
   */
  async openNotebook(path) {
    const isNewTab = this.opensInNewTab(path);
    const panel = this.#findNotebook(path) ?? this.#manager.openOrReveal(path, "Notebook");
    if (isNewTab || !panel) return undefined;
    // JupyterLab shows a dialog and disposes of the panel if the file cannot be loaded.
    await Promise.race([panel.revealed, new Promise((resolve) => panel.disposed.connect(resolve))]);
    if (panel.isDisposed) return undefined;
    this.#app.shell.activateById(panel.id);
    return panel;
  }

  /**
   * Save the modified documents whose path satisfies `isSelected`, or throw.
   * @param {(path: string) => boolean} isSelected
   */
  async saveDocuments(isSelected) {
    for (const { context } of this.#listDocuments()) {
      if (!isSelected(context.path) || !context.model.dirty) continue;
      await context.save().catch((cause) => {
        throw new Error(`${context.path} has unsaved changes, and was not saved.`, { cause });
      });
    }
  }

  /**
   * Save and close the documents at `paths`, call `action`, and open them again even if it throws.
   * @template Result
   * @param {string[]} paths
   * @param {() => Promise<Result>} action
   */
  async runWithNotebooksClosed(paths, action) {
    await this.saveDocuments((path) => paths.includes(path));
    const documents = this.#listDocuments().filter(({ context }) => paths.includes(context.path));
    // The learner may have typed, or a cell may have produced output, during the save.
    const unsaved = documents.find(({ context }) => context.model.dirty);
    if (unsaved) throw new Error(`${unsaved.context.path} is still changing. Try again.`);
    const currentPath = this.#tracker?.currentWidget?.context.path;
    const closedPaths = [...new Set(documents.map(({ context }) => context.path))];
    for (const { widget } of documents) widget.dispose();
    try {
      return await action();
    } finally {
      // The notebook that is opened last becomes the current one.
      closedPaths.sort((a, b) => Number(a === currentPath) - Number(b === currentPath));
      for (const path of closedPaths) {
        this.#manager.openOrReveal(path, "Notebook", undefined, SAME_PAGE);
      }
    }
  }

  /** @param {string} path */
  shutDownKernel(path) {
    return this.#app.serviceManager.sessions.stopIfNeeded(path);
  }

  /** @param {string} path */
  #findNotebook(path) {
    return this.#tracker?.find((panel) => panel.context.path === path);
  }

  #listDocuments() {
    const widgets = new Set(this.#app.shell.widgets("main"));
    this.#tracker?.forEach((panel) => {
      widgets.add(panel);
    });
    return [...widgets].flatMap((widget) => {
      const context = this.#manager.contextForWidget(widget);
      return context ? [{ widget, context }] : [];
    });
  }
}
