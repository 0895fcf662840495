/** Operations on the cells of one open notebook. */

import { CodeCell } from "./host.js";

/** @import { Cell, CellModel, NotebookPanel } from "./jupyterlab.d.ts" */

const MAX_OUTPUT_LENGTH = 200;

/**
 * Return the notebook as JSON, without the plots and long outputs that progress does not need.
 * @param {NotebookPanel} panel
 */
export function serializeNotebook(panel) {
  const cells = panel.content.widgets.map(({ model }) => ({
    id: model.id,
    cell_type: model.type,
    source: model.sharedModel.getSource(),
    metadata: { nbgrader: model.getMetadata("nbgrader") },
    execution_count: model.executionCount,
    outputs: summarizeOutputs(model),
  }));
  return JSON.stringify({ nbformat: 4, metadata: {}, cells });
}

/** @param {CellModel} model */
function summarizeOutputs({ outputs }) {
  return Array.from({ length: outputs?.length ?? 0 }, (_, index) => {
    const output = /** @type {NonNullable<typeof outputs>} */ (outputs).get(index);
    if (output.type === "error") return { output_type: "error", ename: output.toJSON().ename };
    const text = String(output.data["text/plain"] ?? "").slice(0, MAX_OUTPUT_LENGTH);
    return { output_type: output.type, data: { "text/plain": text } };
  });
}

/**
 * Make `cell` the active cell, and scroll to it and to as much of the preceding cell as fits.
 * @param {NotebookPanel} panel
 * @param {Cell} cell
 */
export async function revealCell({ content: notebook }, cell) {
  const index = notebook.widgets.indexOf(cell);
  if (index < 0) return;
  notebook.activeCellIndex = index;
  notebook.deselectAll();
  // A scroll rejects when a later one, such as the learner's own, supersedes it.
  await notebook
    .scrollToItem(Math.max(index - 1, 0), "start")
    .then(() => notebook.scrollToItem(index, "auto"))
    .catch(() => {});
}

/**
 * Run `cells` in order. An error does not stop the run, but an interrupt or a restart does.
 * JupyterLab's own run commands are not used, because they leave edit mode at every cell, which
 * would turn the typing of a learner who has already started into keyboard shortcuts.
 * @param {NotebookPanel} panel
 * @param {Cell[]} cells
 * @param {(index: number) => void} [onCellStart]
 * @returns {Promise<{isComplete: boolean, errorCount: number}>}
 */
export async function runCells(panel, cells, onCellStart) {
  await panel.sessionContext.ready;
  let errorCount = 0;
  for (const [index, cell] of cells.entries()) {
    if (panel.isDisposed || !panel.sessionContext.session?.kernel) {
      return { isComplete: false, errorCount };
    }
    if (cell.isDisposed) continue;
    onCellStart?.(index);
    const reply = await CodeCell.execute(cell, panel.sessionContext).catch(() => null);
    if (reply === null || reply?.content.ename === "KeyboardInterrupt") {
      return { isComplete: false, errorCount };
    }
    if (reply?.content.status === "error") errorCount += 1;
  }
  return { isComplete: true, errorCount };
}
