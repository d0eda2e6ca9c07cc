// Downloads and decompresses the ".bin" assets. The single-file format embeds them as base 64.

import { createScriptUrl } from "./script-url.js";
import { AppError, site } from "./site.js";

const STALL_TIMEOUT_MS = 30_000; // between chunks: on a shared link, a download can take minutes
const XZ_ASSETS = ["runtime", "stdlib", "wasm", "python"]; // all others use gzip

/** Assets whose next download must bypass the HTTP cache. @type {Set<string>} */
const failedAssets = new Set();
/** Decoding xz is slow, so a hosted site caches the decoded bytes. Shared with sw.js. */
const cacheOpening = (async () => {
  if (site.format === "site") return await caches.open(`rater ${new URL(".", location.href)}`);
})().catch(() => undefined);

/** Resolves in a new task. Unlike setTimeout, this is not throttled in a background tab. */
const yieldToEventLoop = () =>
  new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });

/**
 * Streams an asset's decompressed bytes. The stream fails with an AppError that names the file.
 * @param {string} name
 * @param {(byteCount: number) => void} onProgress Receives the size of each downloaded chunk.
 * @returns {ReadableStream<Uint8Array<ArrayBuffer>>}
 */
export function streamAsset(name, onProgress = () => {}) {
  const { url, size } = site.assets[name], isXz = XZ_ASSETS.includes(name);
  const stallController = new AbortController();
  let receivedBytes = 0, stallTimer = 0, isDownloaded = false;

  function resetStallTimer() {
    clearTimeout(stallTimer);
    if (!isDownloaded) {
      stallTimer = Number(setTimeout(() => stallController.abort(), STALL_TIMEOUT_MS));
    }
  }

  async function fetchBody() {
    resetStallTimer();
    const base64 = document.getElementById(url)?.textContent;
    const response = await fetch(base64 ? `data:;base64,${base64}` : url, {
      signal: stallController.signal,
      cache: failedAssets.has(name) ? "reload" : "default",
    });
    if (!response.ok || !response.body) throw new AppError("missing", `${url}: ${response.status}`);
    return response.body;
  }

  /** Both formats have checksums, which detect a truncated file or a network filter's block page. */
  async function downloadAndDecode() {
    /** @type {Transformer} */
    const byteCounter = {
      transform(chunk, controller) {
        resetStallTimer();
        receivedBytes += chunk.length;
        onProgress(chunk.length);
        controller.enqueue(chunk);
      },
      flush() {
        isDownloaded = true;
        resetStallTimer();
      },
    };
    // The buffer is unbounded, so that the download never waits for the decoder.
    const { readable, writable } = new TransformStream(byteCounter, {}, {
      highWaterMark: Infinity,
    });
    fetchBody().then((body) => body.pipeTo(writable), (error) => writable.abort(error))
      .catch(() => {}); // `readable` reports the error
    if (isXz) return new (await importLibrary("xz")).XzReadableStream(readable);
    return readable.pipeThrough(new DecompressionStream("gzip"));
  }

  /** @param {ReadableStreamDefaultController} controller */
  async function enqueueChunks(controller) {
    const cache = isXz ? await cacheOpening : undefined, cacheKey = `${url}?whole`;
    const cachedBody = (await cache?.match(cacheKey))?.body;
    if (cachedBody) onProgress(size);
    const reader = (cachedBody ?? await downloadAndDecode()).getReader(), chunkCopies = [];
    for (let chunk; !(chunk = await reader.read()).done;) {
      if (cache && !cachedBody) chunkCopies.push(chunk.value.slice());
      controller.enqueue(chunk.value);
      // The xz decoder runs in microtasks, so a backlog of input would block clicks and rendering.
      if (isXz && !cachedBody) await yieldToEventLoop();
    }
    if (!cachedBody) cache?.put(cacheKey, new Response(new Blob(chunkCopies))).catch(() => {});
    controller.close();
  }

  /** @param {unknown} error */
  function classifyError(error) {
    if (error instanceof AppError) return error;
    const detail = `${url}: ${receivedBytes} of ${size} bytes`;
    if (Object(error).name === "CompileError") return new AppError("wasm", detail);
    if (stallController.signal.aborted) return new AppError("stalled", detail);
    return new AppError(receivedBytes || isDownloaded ? "damaged" : "offline", detail);
  }

  return new ReadableStream({
    start(controller) {
      enqueueChunks(controller).catch((error) => {
        failedAssets.add(name);
        controller.error(classifyError(error));
      }).finally(() => clearTimeout(stallTimer));
    },
  });
}

/** @param {string} name @param {(byteCount: number) => void} [onProgress] */
export async function loadAsset(name, onProgress) {
  const chunks = [], reader = streamAsset(name, onProgress).getReader();
  for (let chunk; !(chunk = await reader.read()).done;) chunks.push(chunk.value);
  return new Blob(chunks);
}

/** @param {string} name */
export const loadScriptUrl = async (name) => createScriptUrl(await (await loadAsset(name)).text());

/** @type {Map<string, Promise<any>>} */
const libraries = new Map();

/** Imports static/lazy/`name`.js. A failed import is retried by the next call. @param {string} name */
export function importLibrary(name) {
  const library = libraries.get(name) ?? loadScriptUrl(name).then((url) => import(url));
  libraries.set(name, library);
  library.catch(() => libraries.delete(name));
  return library;
}
