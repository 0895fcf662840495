/** The JupyterLab plugin: connects the course's panel, commands and launcher card to the host. */

import { CourseApi } from "./api.js";
import { startBinderWarnings } from "./binder.js";
import { Documents } from "./documents.js";
import { FileActions } from "./files.js";
import {
  ICommandPalette,
  IDocumentManager,
  ILauncher,
  ILayoutRestorer,
  INotebookTracker,
  LabIcon,
  showErrorMessage,
  Widget,
} from "./host.js";
import { Navigation } from "./navigation.js";
import { PanelView } from "./panel_view.js";
import { addWidgetPlaceholders } from "./placeholders.js";
import { CourseStore } from "./store.js";

/** @import * as Lab from "./jupyterlab.d.ts" */
/** @import { PanelActions } from "./panel_view.js" */

const PANEL_ID = "tdalab-course-panel";
const OPEN_COMMAND = "tdalab:open-course";
const CATEGORY = "TDA course";
const ICON = new LabIcon({
  name: "tdalab:course",
  svgstr: `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24">
    <path d="M3 2v19h19M3 21 21 3" fill="none" stroke="#8a8a8a" stroke-width="1.3"/>
    <circle cx="7.5" cy="5.5" r="2.2" fill="#0072b2"/>
    <circle cx="13" cy="4.5" r="1.8" fill="#e69f00"/>
    <circle cx="7" cy="12" r="1.5" fill="#009e73"/>
  </svg>`,
});

export const plugin = {
  id: "tdalab:course",
  description: "Adds the TDA course to the sidebar, the launcher and the command palette.",
  autoStart: true,
  requires: [IDocumentManager],
  // Notebook has no launcher, and its terminal and editor pages have no notebook tracker.
  optional: [INotebookTracker, ILauncher, ICommandPalette, ILayoutRestorer],
  activate,
};

/**
 * @param {Lab.Application} app
 * @param {Lab.DocumentManager} documentManager
 * @param {Lab.NotebookTracker | null} tracker
 * @param {Lab.Launcher | null} launcher
 * @param {Lab.CommandPalette | null} palette
 * @param {Lab.LayoutRestorer | null} restorer
 */
function activate(app, documentManager, tracker, launcher, palette, restorer) {
  const api = new CourseApi(app.serviceManager.serverSettings);
  const store = new CourseStore(api);
  const documents = new Documents(app, documentManager, tracker);
  const navigation = new Navigation(api, store, documents);
  const actions = createActions(store, navigation, new FileActions(api, store, documents));
  const view = new PanelView(store, actions);

  addWidgetPlaceholders(app);
  const panel = createPanel(view, store);
  app.shell.add(panel, "left", { rank: 150 });
  restorer?.add(panel, PANEL_ID);
  const showPanel = () => app.shell.activateById(PANEL_ID);

  app.commands.addCommand(OPEN_COMMAND, {
    label: ({ isPalette }) => (isPalette ? "Open the TDA course" : "TDA course"),
    caption: "Copy the lessons on topological data analysis, and open their contents",
    icon: ({ isPalette }) => (isPalette ? undefined : ICON),
    execute() {
      showPanel();
      return actions.openCourse();
    },
  });
  launcher?.add({ command: OPEN_COMMAND, category: "Other", rank: 0.5 });
  palette?.addItem({ command: OPEN_COMMAND, category: CATEGORY, args: { isPalette: true } });
  /** @type {[string, string, () => unknown][]} */
  const commands = [
    ["tdalab:show-panel", "Show the TDA course panel", showPanel],
    ["tdalab:resume", "Resume the TDA course", actions.resumeCourse],
    ["tdalab:download", "Download my work in the TDA course", actions.downloadWork],
    ["tdalab:restore", "Restore my work in the TDA course…", actions.restoreWork],
  ];
  for (const [command, label, execute] of commands) {
    app.commands.addCommand(command, { label, execute });
    palette?.addItem({ command, category: CATEGORY, args: {} });
  }

  const watchNotebook = (/** @type {Lab.NotebookPanel} */ notebook) => {
    store.watchNotebook(notebook);
    reportErrors(store, "open the lesson", () => navigation.openStoredDestination(notebook));
  };
  tracker?.forEach(watchNotebook);
  tracker?.widgetAdded.connect((_, notebook) => watchNotebook(notebook));
  tracker?.currentChanged.connect((_, notebook) =>
    view.setCurrentPath(notebook?.context.path ?? ""),
  );
  // Files also change in the file browser, and in other browser tabs.
  const refreshIfVisible = () => panel.isVisible && store.refresh();
  app.serviceManager.contents.fileChanged.connect(refreshIfVisible);
  window.addEventListener("focus", refreshIfVisible);

  Promise.all([app.restored, store.refresh()]).then(async () => {
    if (store.isBinder) {
      startBinderWarnings(actions.downloadWork);
      showPanel();
    }
    if (!tracker) return;
    // `tdalab lab` starts on the contents, where the panel is of more use than the file browser.
    const notebook = await waitForFirstNotebook(tracker);
    const isContents = notebook.context.path === store.lessons[0]?.path;
    if (isContents && !app.shell.leftCollapsed) showPanel();
    if (isContents || store.isBinder) app.shell.activateById(notebook.id); // Restore its focus.
  });
}

/**
 * @param {Lab.NotebookTracker} tracker
 * @returns {Promise<Lab.NotebookPanel>}
 */
function waitForFirstNotebook(tracker) {
  return new Promise((resolve) => {
    if (tracker.currentWidget) resolve(tracker.currentWidget);
    tracker.widgetAdded.connect((_, notebook) => resolve(notebook));
  });
}

/**
 * @param {PanelView} view
 * @param {CourseStore} store
 */
function createPanel(view, store) {
  const href = new URL("style.css", import.meta.url).href;
  document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href }));

  class CoursePanel extends Widget {
    onAfterShow() {
      store.refresh();
    }

    onActivateRequest() {
      view.focus();
    }
  }
  const panel = new CoursePanel();
  panel.id = PANEL_ID;
  Object.assign(panel.title, { icon: ICON, caption: "TDA course" });
  panel.node.append(view.element);
  return panel;
}

/**
 * @param {CourseStore} store
 * @param {Navigation} navigation
 * @param {FileActions} files
 * @returns {PanelActions}
 */
function createActions(store, navigation, files) {
  return {
    openCourse: () => reportErrors(store, "open the course", () => navigation.openCourse()),
    resumeCourse: () =>
      reportErrors(store, "open the course", async () => {
        await store.refresh();
        const path = store.lastLesson?.path;
        await (path ? navigation.openLesson({ path, resume: true }) : navigation.openCourse());
      }),
    openLesson: (destination) =>
      reportErrors(store, "open the lesson", () => navigation.openLesson(destination)),
    replaceLesson: (lesson, action) =>
      reportErrors(store, "replace the lesson", () => files.replaceLesson(lesson, action)),
    downloadWork: () => reportErrors(store, "download your work", () => files.downloadWork()),
    restoreWork: () => reportErrors(store, "restore your work", () => files.restoreWork()),
  };
}

/**
 * Run `action`, and show a dialog if it throws.
 * @param {CourseStore} store
 * @param {string} description A verb phrase that completes "Could not".
 * @param {() => Promise<void>} action
 */
async function reportErrors(store, description, action) {
  try {
    await action();
  } catch (error) {
    store.setMessage("");
    await showErrorMessage(`Could not ${description}`, /** @type {Error} */ (error).message);
  }
}
