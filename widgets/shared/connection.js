/** The state of the comm between one widget and its kernel, and its recovery. */

/** @import { AnyModel } from "@anywidget/types" */

/** @typedef {"open" | "reconnecting" | "closed"} ConnectionState "closed" is final. */

/** Kernel statuses after which the Python object no longer exists. */
const FINAL_STATUSES = ["restarting", "autorestarting", "terminating", "dead"];

export class Connection {
  /** @type {ConnectionState} */
  state = "open";
  #onChange;
  #onRecover;

  /**
   * @param {AnyModel} model
   * @param {AbortSignal} signal Aborts when the model is destroyed.
   * @param {object} callbacks
   * @param {() => void} callbacks.onChange Called after `state` changes.
   * @param {() => void} callbacks.onRecover Called when messages may have been lost, and the comm
   *   delivers them again.
   */
  constructor(model, signal, { onChange, onRecover }) {
    this.#onChange = onChange;
    this.#onRecover = onRecover;
    // anywidget passes a proxy that hides the comm, so ask the manager for the WidgetModel.
    model.widget_manager.get_model(model.get("_comm_id")).then((widgetModel) => {
      this.#watchKernel(widgetModel, signal);
      return this.#restoreMessageHandler(widgetModel);
    });
  }

  /**
   * If a widget's module is not initialised within 2 s, as happens while plots block the page,
   * anywidget's `_handle_comm_msg` rejects every message from then on. Probe it with a message
   * that has no effect, and on rejection route the comm to the base class's handler.
   * @param {any} widgetModel
   */
  async #restoreMessageHandler(widgetModel) {
    try {
      await widgetModel._handle_comm_msg({ content: { data: { method: "probe" } } });
    } catch {
      const basePrototype = Object.getPrototypeOf(Object.getPrototypeOf(widgetModel));
      widgetModel.comm?.on_msg(basePrototype._handle_comm_msg.bind(widgetModel));
      this.#onRecover();
    }
  }

  /** @type {(widgetModel: any, signal: AbortSignal) => void} */
  #watchKernel(widgetModel, signal) {
    const close = () => this.#setState("closed");
    // A model restored from the notebook's metadata has no comm.
    if (!widgetModel.comm_live) return close();
    // Only JupyterLab and Notebook expose the kernel connection.
    const { kernel } = widgetModel.widget_manager;
    if (!kernel) return;
    const handleStatus = () => {
      if (FINAL_STATUSES.includes(kernel.status)) close();
      // A restart from another browser tab is announced only by the new kernel.
      else if (kernel.status === "starting") this.#verifyComm(kernel, widgetModel.model_id);
    };
    const handleConnectionStatus = () => {
      if (kernel.connectionStatus === "connected") this.#verifyComm(kernel, widgetModel.model_id);
      else this.#setState("reconnecting");
    };
    for (const [event, handler] of [
      [kernel.statusChanged, handleStatus],
      [kernel.connectionStatusChanged, handleConnectionStatus],
      [kernel.disposed, close],
    ]) {
      event.connect(handler);
      signal.addEventListener("abort", () => event.disconnect(handler), { once: true });
    }
    if (kernel.connectionStatus !== "connected") this.#setState("reconnecting");
  }

  /**
   * Ask the kernel whether the comm still exists.
   * @type {(kernel: any, commId: string) => Promise<void>}
   */
  async #verifyComm(kernel, commId) {
    if (this.state === "closed") return;
    this.#setState("reconnecting");
    // The request is cancelled only if the kernel restarts or is disposed.
    const reply = await kernel.requestCommInfo({ target_name: "jupyter.widget" }).catch(() => null);
    const exists = commId in (reply?.content.comms ?? {});
    this.#setState(exists ? "open" : "closed");
    if (exists) this.#onRecover();
  }

  #setState(/** @type {ConnectionState} */ state) {
    if (this.state === "closed") return;
    this.state = state;
    this.#onChange();
  }
}
