/** The classes and tokens that the host, JupyterLab or Notebook, shares with its extensions. */

/** @import { HostModules } from "./jupyterlab.d.ts" */

/**
 * @template {keyof HostModules} Name
 * @param {Name} name
 * @returns {Promise<HostModules[Name]>}
 */
async function importHostModule(name) {
  const [provider] = Object.values(window._JUPYTERLAB.tdalab?.sharedScope[name] ?? {});
  return /** @type {HostModules[Name]} */ ((await provider.get())());
}

export const [
  { ILayoutRestorer },
  { Dialog, ICommandPalette, Notification, showDialog, showErrorMessage },
  { CodeCell },
  { IDocumentManager },
  { ILauncher },
  { INotebookTracker },
  { ServerConnection },
  { LabIcon },
  { Widget },
] = await Promise.all([
  importHostModule("@jupyterlab/application"),
  importHostModule("@jupyterlab/apputils"),
  importHostModule("@jupyterlab/cells"),
  importHostModule("@jupyterlab/docmanager"),
  importHostModule("@jupyterlab/launcher"),
  importHostModule("@jupyterlab/notebook"),
  importHostModule("@jupyterlab/services"),
  importHostModule("@jupyterlab/ui-components"),
  importHostModule("@lumino/widgets"),
]);
