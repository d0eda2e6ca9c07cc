// The Python worker: starts Pyodide from assets that the page streams to it, then handles requests.
// shim/worker-client.js describes the protocol.

import { loadPatchedPyodide } from "../app/rater/site/pyodide/patches.js";
import { createScriptUrl } from "./shim/script-url.js";

/** @import { PageMessage, WorkerMessage } from "./shim/worker-messages.d.ts" */

/** The runtime assets' streams, by asset name. @type {Record<string, ReadableStreamDefaultController>} */
const streamControllers = {};
/** @type {any} */
let pyodide;

/** @param {WorkerMessage} message */
const sendMessage = (message) => postMessage(message);
const sendHeartbeat = () => sendMessage({ type: "heartbeat" });
/** @param {import("./shim/site.js").ErrorKind} kind @param {unknown} error */
const sendError = (kind, error) =>
  sendMessage({ type: "error", kind, detail: String(error).slice(-2000) });

/** @param {string} assetName */
function createStreamedResponse(assetName) {
  const body = new ReadableStream({
    start: (controller) => streamControllers[assetName] = controller,
  });
  return new Response(body, { headers: { "Content-Type": "application/wasm" } }); // for compileStreaming
}

/** @param {PageMessage & { type: "start" }} message */
async function startPyodide({ assetNames, maxTouchPoints }) {
  const { wasm, loader, runtime, stdlib } = Object.fromEntries(
    assetNames.map((name) => [name, createStreamedResponse(name)]),
  );
  const modules = Promise.all(
    [loader, runtime].map(async (script) => import(createScriptUrl(await script.text()))),
  );
  pyodide = await loadPatchedPyodide({
    wasm,
    stdlib,
    modules,
    maxTouchPoints,
    onFailure: sendError,
  });
  // rater/pages/homework/sandbox.py writes to this device, because the frozen runtime cannot call
  // JavaScript functions.
  pyodide.FS.createDevice("/dev", "rater-heartbeat", null, sendHeartbeat);
  sendMessage({ type: "ready" });
}

/** @param {string} name A bundle's name, or the absolute path of a user's file. @param {ArrayBuffer} bytes */
function installFile(name, bytes) {
  if (!name.startsWith("/")) return pyodide.pyimport("bundles").add_bundle(bytes);
  pyodide.FS.mkdirTree(name.slice(0, name.lastIndexOf("/")));
  pyodide.FS.writeFile(name, new Uint8Array(bytes), { canOwn: true });
}

/** @param {PageMessage & { type: "request" }} message */
function handleRequest({ json, files }) {
  sendHeartbeat();
  try {
    for (const [name, bytes] of files) installFile(name, bytes);
    const protocol = pyodide.pyimport("rater.worker.protocol");
    sendMessage({ type: "response", json: protocol.handle_message(json) });
  } catch (error) {
    sendError("stopped", error);
  }
}

onmessage = (/** @type {MessageEvent<PageMessage>} */ { data: message }) => {
  switch (message.type) {
    case "start":
      return startPyodide(message).catch((error) => sendError("start", error));
    case "chunk":
      return streamControllers[message.assetName].enqueue(message.bytes);
    case "end":
      return streamControllers[message.assetName].close();
    case "request":
      return handleRequest(message);
  }
};
