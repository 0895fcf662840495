// JupyterLab loads a prebuilt extension as a module-federation container: an object with `init`
// and `get`. This one is written by hand and imports plain ES modules, so installing needs no Node.
// The modules are not under static/, which JupyterLab serves as immutable for a year.
(() => {
  const pluginUrl = new URL(
    "plugin.js",
    /** @type {HTMLScriptElement} */ (document.currentScript).src,
  );

  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB.tdalab = {
    sharedScope: {},
    init(sharedScope) {
      this.sharedScope = sharedScope;
    },
    async get() {
      const { plugin } = await import(pluginUrl.href);
      return () => ({ __esModule: true, default: plugin });
    },
  };
})();
