/** The browser's copy of a widget's traits, and the channel that sends edits to Python. */

import { Connection } from "./connection.js";

/** @import { AnyModel } from "@anywidget/types" */

/**
 * The traits that every widget has.
 * @typedef {object} Common
 * @property {string} error
 * @property {string} warning
 * @property {string[]} _palette
 * @property {boolean} _is_computing
 * @property {string} _response_id
 */

/** A request without a response is sent again after this timeout, which then doubles. */
const RESPONSE_TIMEOUT_MS = 5000;
const ARRAY_TYPES = { float64: Float64Array, int32: Int32Array, int8: Int8Array };

/**
 * At most one request is in flight. Later edits are coalesced until its response arrives, and
 * `get` returns the edited values immediately.
 * @template State
 */
export class Store {
  /** @type {Partial<State>} */ #inFlight = {};
  /** @type {Partial<State>} */ #pending = {};
  /** @type {WeakMap<object, any>} */ #decoded = new WeakMap();
  /** @type {Set<() => void>} */ #listeners = new Set();
  #requestId = "";
  #retryTimer = 0;
  #model;
  #connection;

  /**
   * @param {AnyModel} model
   * @param {AbortSignal} signal Aborts when the model is destroyed.
   */
  constructor(model, signal) {
    this.#model = model;
    model.on("change", () => {
      if (model.get("_response_id") === this.#requestId) {
        clearTimeout(this.#retryTimer);
        this.#requestId = "";
        this.#inFlight = {};
        this.#send();
      }
      this.#notify();
    });
    signal.addEventListener("abort", () => clearTimeout(this.#retryTimer), { once: true });
    this.#connection = new Connection(model, signal, {
      onChange: () => {
        // Python will never apply these edits, so show the settings of the last results.
        if (this.connectionState === "closed") [this.#inFlight, this.#pending] = [{}, {}];
        this.#notify();
      },
      onRecover: () => {
        this.#send({ requestState: true });
        this.#notify();
      },
    });
  }

  get connectionState() {
    return this.#connection.state;
  }

  /** Whether the results may be older than the settings. */
  get isBusy() {
    const isPending = this.#requestId !== "" || this.#model.get("_is_computing");
    return isPending && this.connectionState !== "closed";
  }

  /**
   * @template {keyof (State & Common) & string} Name
   * @param {Name} name
   * @returns {(State & Common)[Name]}
   */
  get(name) {
    /** @type {any} */
    const edits = name in this.#pending ? this.#pending : this.#inFlight;
    if (name in edits) return edits[name];
    const raw = this.#model.get(name);
    if (typeof raw !== "object" || raw === null) return raw;
    if (!this.#decoded.has(raw)) this.#decoded.set(raw, decode(raw));
    return this.#decoded.get(raw);
  }

  /** @param {Partial<State>} changes */
  edit(changes) {
    if (this.connectionState !== "open") return;
    Object.assign(this.#pending, changes);
    // One event may make several edits, which should share one round trip.
    queueMicrotask(() => {
      if (this.#requestId === "") this.#send();
      this.#notify();
    });
  }

  /**
   * @param {() => void} listener
   * @param {AbortSignal} signal
   */
  subscribe(listener, signal) {
    this.#listeners.add(listener);
    signal.addEventListener("abort", () => this.#listeners.delete(listener), { once: true });
  }

  /** Send all unacknowledged edits. With `requestState`, Python also sends every trait again. */
  #send({ requestState = false } = {}) {
    if (this.connectionState !== "open") return;
    if (!requestState && Object.keys(this.#pending).length === 0) return;
    this.#inFlight = { ...this.#inFlight, ...this.#pending };
    this.#pending = {};
    this.#requestId = Math.random().toString(36);
    const request = { request_id: this.#requestId, changes: encode(this.#inFlight) };
    this.#transmit({ ...request, request_state: requestState }, RESPONSE_TIMEOUT_MS);
  }

  /**
   * Send `request` until it is acknowledged. Python applies each `request_id` once.
   * @type {(request: object, timeout: number) => void}
   */
  #transmit(request, timeout) {
    clearTimeout(this.#retryTimer);
    if (this.connectionState !== "open") return;
    this.#model.send(request);
    const retry = () => this.#transmit({ ...request, request_state: true }, 2 * timeout);
    this.#retryTimer = setTimeout(retry, timeout);
  }

  #notify() {
    for (const listener of this.#listeners) listener();
  }
}

/**
 * @param {object} object
 * @param {(value: any) => any} convert
 */
function mapValues(object, convert) {
  if (Array.isArray(object)) return object.map(convert);
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, convert(value)]));
}

/** @type {(value: any) => any} */
function encode(value) {
  if (typeof value === "number" && !Number.isFinite(value)) return { $number: String(value) };
  return typeof value === "object" && value !== null ? mapValues(value, encode) : value;
}

/** @type {(value: any) => any} */
function decode(value) {
  if (typeof value !== "object" || value === null) return value;
  if ("$number" in value) return Number(value.$number);
  return "$array" in value ? decodeArray(value) : mapValues(value, decode);
}

/** @param {{$array: keyof typeof ARRAY_TYPES, shape: number[], buffer: DataView<ArrayBuffer>}} packed */
function decodeArray({ $array, shape, buffer: { buffer, byteOffset, byteLength } }) {
  const flat = new ARRAY_TYPES[$array](buffer.slice(byteOffset, byteOffset + byteLength));
  let next = 0;
  /** @type {(axis: number) => any[]} */
  const read = (axis) => {
    const items = new Array(shape[axis]);
    const isLast = axis === shape.length - 1;
    for (let i = 0; i < items.length; i++) items[i] = isLast ? flat[next++] : read(axis + 1);
    return items;
  };
  return read(0);
}
