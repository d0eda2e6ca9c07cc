// Work links: the log, compressed into a URL's fragment, which no server receives. They move work
// between devices and out of frames, whose storage is partitioned and which Safari clears.

import { isWholeFileSnapshot } from "./shim/migrations.js";
import { isClassDraft } from "./shim/storage.js";

/** @import { LogEvent } from "./shim/log.js" */
/** @import { Session } from "./shim/session.js" */

const PREFIX = "work=", MAX_BYTES = 5_000_000;
const REDUCED_TABLE = "own-reduced-table"; // rater/pages/own/ defines this and the other draft names

/** Omits pasted answers, whole files and the typed table's unused columns. @param {LogEvent[]} events */
function removeUnusedTableData(events) {
  const text = events.findLast(({ name }) => name === REDUCED_TABLE)?.text;
  return events
    .filter((event) =>
      !["pasted", REDUCED_TABLE].includes(event.name) && !isWholeFileSnapshot(event)
    )
    .map((event) => event.name === "table" && text ? { ...event, text } : event);
}

/**
 * Serialises `events` for a link, without the class list or superseded drafts. The longest events
 * are omitted while the text exceeds MAX_BYTES, because such a link could not be opened.
 * @param {LogEvent[]} events
 */
function serializeEvents(events) {
  const latestEvents = new Map(events.map((event) => [event.name ?? event.id, event]));
  const lines = [...latestEvents.values()].filter((event) => !isClassDraft(event))
    .map((event) => JSON.stringify(event));
  const omittedLines = new Set();
  let byteCount = new Blob([lines.join("\n")]).size;
  for (const line of [...lines].sort((a, b) => b.length - a.length)) {
    if (byteCount <= MAX_BYTES) break;
    byteCount -= new Blob([line]).size;
    omittedLines.add(line);
  }
  const text = lines.filter((line) => !omittedLines.has(line)).join("\n");
  return { text, isComplete: !omittedLines.size };
}

/** @param {BlobPart} input @param {GenericTransformStream} transform */
async function transformBytes(input, transform) {
  const chunks = [], reader = new Blob([input]).stream().pipeThrough(transform).getReader();
  for (let chunk, size = 0; !(chunk = await reader.read()).done; chunks.push(chunk.value)) {
    if ((size += chunk.value.length) > MAX_BYTES) throw new RangeError("Output exceeds MAX_BYTES");
  }
  return new Blob(chunks);
}

/** @param {string} url @param {LogEvent[]} events */
export async function buildWorkLink(url, events) {
  const { text } = serializeEvents(events);
  const compressed = await transformBytes(text, new CompressionStream("gzip"));
  const bytes = new Uint8Array(await compressed.arrayBuffer());
  const base64Url = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""))
    .replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  return text ? `${url}${url.includes("#") ? "&" : "#"}${PREFIX}${base64Url}` : url;
}

/** Removes the events from the current URL. Returns each as JSON, or null if they are corrupt. */
async function extractLinkedEvents() {
  const [url, base64Url] = location.href.split(new RegExp(`[#&]${PREFIX}(?=[^#]*$)`));
  if (!base64Url || !location.hash.includes(PREFIX)) return [];
  history.replaceState(history.state, "", url);
  try {
    const binary = atob(base64Url.replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = Uint8Array.from(binary, (character) => character.charCodeAt(0));
    const decompressed = await transformBytes(bytes, new DecompressionStream("gzip"));
    return (await decompressed.text()).split("\n");
  } catch {
    return null;
  }
}

/** Imports the work in the URL, now and whenever the fragment changes. @param {Session} session */
export function enableStateImport(session) {
  async function importEvents() {
    const lines = await extractLinkedEvents(), { events } = session.log;
    if (!lines) {
      session.page?.root.querySelector("[data-transfer-error]")?.removeAttribute("hidden");
    }
    if (!lines?.length) return;
    // A link that shares no event with a non-empty log belongs to another user.
    const text = lines.join(), userId = /"id":"(\w+)/.exec(text)?.[1] ?? "";
    if (events.length && !events.some(({ id }) => text.includes(id))) session.switchUser(userId);
    session.log.merge(lines);
    session.page?.restoreControls();
  }
  addEventListener("hashchange", importEvents);
  importEvents();
}

/** A `data-transfer` link opens the work in a new tab, and a button shows it. @param {HTMLElement} container @param {Session} session */
export function enableStateExport(container, session) {
  container.addEventListener("click", async (event) => {
    const trigger = /** @type {Element} */ (event.target).closest("[data-transfer]");
    if (!trigger) return;
    // A sandboxed frame cannot change its URL, so its history state holds the page's URL.
    const url = (origin === "null" && history.state?.href) || location.href;
    if (trigger.matches("a")) {
      event.preventDefault();
      return void open(await buildWorkLink(url, session.log.events), "_blank", "noopener");
    }
    const events = removeUnusedTableData(session.log.events); // this link may be shared
    const { isComplete } = serializeEvents(events);
    Object(container.querySelector("[data-transfer-incomplete]")).hidden = isComplete;
    Object(container.querySelector("#carry textarea")).value = await buildWorkLink(url, events);
  });
}
