/** Replaces the message that a notebook shows for a widget whose kernel no longer has it. */

const WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json";
/** What ipywidgets' renderer shows without a model. With no kernel, it shows the first for ever. */
const LOADING_TEXT = "Loading widget...";
const NOT_FOUND_TEXT = "Error displaying widget: model not found";

/**
 * Add placeholders to the widget outputs of every notebook that `app` opens.
 * @param {any} app The JupyterLab or Notebook application.
 */
export function addWidgetPlaceholders(app) {
  app.docRegistry.addWidgetExtension("Notebook", {
    createNew(/** @type {any} */ panel) {
      // The widget manager replaces its factory for each notebook, so wrap the registry instead.
      const { rendermime } = panel.content;
      const createRenderer = rendermime.createRenderer.bind(rendermime);
      rendermime.createRenderer = (/** @type {string} */ mimeType) => {
        const renderer = createRenderer(mimeType);
        if (mimeType === WIDGET_MIME_TYPE) addPlaceholder(renderer);
        return renderer;
      };
    },
  });
}

/** @param {any} renderer ipywidgets' renderer of one output. */
function addPlaceholder(renderer) {
  const { node } = renderer;
  let repr = "";
  const renderModel = renderer.renderModel.bind(renderer);
  renderer.renderModel = (/** @type {any} */ model) => {
    repr = String(model.data["text/plain"] ?? "");
    return renderModel(model);
  };
  // The renderer clears its node when the model arrives, which also removes the placeholder.
  const observer = new MutationObserver(() => {
    if (node.childElementCount > 0) return;
    if (![LOADING_TEXT, NOT_FOUND_TEXT].includes(node.textContent)) return;
    const placeholder = document.createElement("p");
    placeholder.style.cssText = "margin: 0; color: var(--jp-ui-font-color1); font-style: italic";
    placeholder.textContent = describeMissingWidget(repr, node.textContent === LOADING_TEXT);
    node.replaceChildren(placeholder);
  });
  observer.observe(node, { childList: true });
  renderer.disposed.connect(() => observer.disconnect());
}

/** @type {(repr: string, isLoading: boolean) => string} */
function describeMissingWidget(repr, isLoading) {
  if (/\d%\||it\/s\]/.test(repr)) return "A progress bar was shown here.";
  const name = /^\w+(?=\()/.exec(repr)?.[0];
  const subject = name ? `The ${name} widget` : "This widget";
  return (
    `${subject} ${isLoading ? "is waiting for its kernel" : "is not live"}. ` +
    "To use it, run the cells above it and then its own cell, or press Resume in the TDA course panel."
  );
}
