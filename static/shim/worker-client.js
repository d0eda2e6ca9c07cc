// The page's client for one Python worker (../worker.js). worker-messages.d.ts types the messages.
//
//   page                                     worker
//   start, then chunk... end per asset  -->  compiles Pyodide while it downloads
//                                       <--  ready
//   request, with any new files         -->  installs the files and calls Python
//                                       <--  heartbeat..., then response
//
// Invariants:
// - At most one reply is awaited at a time, so messages need no ids.
// - The browser can kill a worker without an error event, so a watchdog timer runs whenever a reply
//   is due. Each heartbeat resets it: one on receipt, and more only while homework code runs.
// - Any error is final: it terminates the worker and rejects all current and later calls. The
//   session then creates a new client.

import { loadAsset, loadScriptUrl, streamAsset } from "./assets.js";
import { hasOpaqueOrigin } from "./script-url.js";
import { AppError, site } from "./site.js";

/** @import { MessageCatalog, Request, Response } from "./protocol.d.ts" */
/** @import { PageMessage, WorkerMessage } from "./worker-messages.d.ts" */

const START_TIMEOUT_MS = 45_000; // from the last downloaded byte
const ACKNOWLEDGE_TIMEOUT_MS = 4_000; // an idle worker sends a heartbeat on receiving a request
const HEARTBEAT_TIMEOUT_SECONDS = 600; // a page's script may set a shorter `timeoutSeconds`
const WATCHDOG_INTERVAL_MS = 250;
const RUNTIME_ASSETS = ["runtime", "stdlib", "wasm", "loader"]; // Pyodide's own files

let workerUrl = site.assets.worker.url;

export class WorkerClient {
  /** @type {Worker | undefined} */
  #worker;
  /** @type {AppError | undefined} */
  #error;
  /** @type {{ resolve: (json: string) => void, reject: (error: Error) => void } | undefined} */
  #pendingReply;
  #ready = this.#waitForReply();
  #runtimeDownload;
  #watchdog = 0;
  #heartbeatTimeoutMs = 0;
  /** The download of every file added, by name. @type {Map<string, Promise<unknown>>} */
  #downloads = new Map();
  /** @type {[name: string, bytes: ArrayBuffer][]} */
  #unsentFiles = [];
  /** @type {MessageCatalog | undefined} */
  #sentCatalog;
  #totalBytes = RUNTIME_ASSETS.reduce((sum, name) => sum + site.assets[name].size, 0);
  #loadedBytes = 0;

  /** @param {(fraction: number) => void} onProgress Receives the fraction downloaded. */
  constructor(onProgress) {
    this.onProgress = onProgress;
    this.#runtimeDownload = this.#start().catch((error) => this.terminate(error));
  }

  /**
   * Queues a file for the next request, unless `name` was added before.
   * @param {string} name The asset name of a Python bundle, or the absolute path for `content`.
   * @param {Blob} [content] A user's file.
   */
  addFile(name, content) {
    if (this.#downloads.has(name) || this.#error) return;
    if (!content) this.#totalBytes += site.assets[name].size;
    const download = async () => {
      await this.#runtimeDownload; // Pyodide can initialise while the bundles download
      const blob = content ?? await loadAsset(name, this.#countBytes);
      this.#unsentFiles.push([name, await blob.arrayBuffer()]);
    };
    this.#downloads.set(name, download().catch((error) => this.terminate(error)));
  }

  /** Resolves when Pyodide has started and every added file has been downloaded. */
  async waitUntilReady() {
    await this.#ready;
    for (const download of this.#downloads.values()) await download;
  }

  /**
   * Call only after `waitUntilReady`, and after the previous request has settled.
   * @param {Request} request Its `catalog` is omitted if the worker already has it.
   * @param {number} timeoutSeconds The longest allowed interval between heartbeats.
   * @returns {Promise<Response>}
   */
  async sendRequest(request, timeoutSeconds = HEARTBEAT_TIMEOUT_SECONDS) {
    const catalog = request.catalog === this.#sentCatalog ? undefined : request.catalog;
    const json = JSON.stringify({ ...request, catalog }), files = this.#unsentFiles.splice(0);
    this.#sentCatalog = request.catalog;
    this.#heartbeatTimeoutMs = timeoutSeconds * 1000;
    this.#postMessage({ type: "request", json, files }, files.map(([, bytes]) => bytes));
    this.#resetWatchdog(ACKNOWLEDGE_TIMEOUT_MS, "stopped");
    return JSON.parse(await this.#waitForReply());
  }

  /** @param {Error} reason */
  terminate(reason = new AppError("stopped")) {
    this.#error ??= reason instanceof AppError ? reason : new AppError("start", String(reason));
    clearInterval(this.#watchdog);
    this.#worker?.terminate();
    this.#pendingReply?.reject(this.#error);
  }

  async #start() {
    if (location.protocol === "file:" && site.format !== "single") throw new AppError("file");
    if (typeof WebAssembly !== "object") throw new AppError("wasm");
    if (typeof DecompressionStream !== "function") throw new AppError("browser");
    const workerCreation = this.#createWorker();
    await Promise.all(RUNTIME_ASSETS.map(async (assetName) => {
      const reader = streamAsset(assetName, this.#countBytes).getReader();
      await workerCreation;
      for (let chunk; !(chunk = await reader.read()).done;) {
        this.#postMessage({ type: "chunk", assetName, bytes: chunk.value }, [chunk.value.buffer]);
      }
      this.#postMessage({ type: "end", assetName });
    }));
    this.#resetWatchdog(START_TIMEOUT_MS, "start");
  }

  async #createWorker() {
    const needsInlineScript = hasOpaqueOrigin || site.format === "single";
    const url = needsInlineScript ? await loadScriptUrl("worker-data") : workerUrl;
    if (this.#error) throw this.#error;
    this.#worker = new Worker(url, { type: "module" });
    this.#worker.onmessage = ({ data }) => this.#handleMessage(data);
    this.#worker.onerror = (event) => {
      event.preventDefault();
      workerUrl = `${site.assets.worker.url}?${Date.now()}`; // bypasses a corrupt cached copy
      this.terminate(new AppError("start", event.message ?? site.assets.worker.url));
    };
    const { maxTouchPoints } = navigator;
    this.#postMessage({ type: "start", assetNames: RUNTIME_ASSETS, maxTouchPoints });
  }

  /** @param {PageMessage} message @param {Transferable[]} transfer */
  #postMessage(message, transfer = []) {
    this.#worker?.postMessage(message, transfer);
  }

  /** @param {WorkerMessage} message */
  #handleMessage(message) {
    switch (message.type) {
      case "heartbeat":
        return this.#resetWatchdog(this.#heartbeatTimeoutMs, "stopped");
      case "error":
        return this.terminate(new AppError(message.kind, message.detail));
      case "ready":
      case "response":
        clearInterval(this.#watchdog);
        this.#pendingReply?.resolve(message.type === "response" ? message.json : "");
    }
  }

  /** @returns {Promise<string>} */
  #waitForReply() {
    return new Promise((resolve, reject) => {
      this.#pendingReply = { resolve, reject };
      if (this.#error) reject(this.#error);
    });
  }

  /**
   * Counts timer ticks, not clock time, so a blocked or suspended page does not cause a timeout.
   * @param {number} timeoutMs @param {AppError["kind"]} errorKind
   */
  #resetWatchdog(timeoutMs, errorKind) {
    clearInterval(this.#watchdog);
    this.#watchdog = Number(setInterval(() => {
      timeoutMs -= WATCHDOG_INTERVAL_MS;
      if (timeoutMs <= 0) this.terminate(new AppError(errorKind));
    }, WATCHDOG_INTERVAL_MS));
  }

  /** @param {number} byteCount */
  #countBytes = (byteCount) => {
    this.#loadedBytes += byteCount;
    if (!this.#error) this.onProgress(this.#loadedBytes / this.#totalBytes);
  };
}
