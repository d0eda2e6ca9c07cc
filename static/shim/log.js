// The event log, which is the only persistent state. Python derives every view from it.
//
//   user input -> append() -> Store.write(), then onChange() -> the session requests new views
//   Store.read(), or events imported from a URL (../state-transfer.js) -> merge()
//   Python's response -> applyEffects()
//
// Invariants:
// - `events` is sorted by id. An id is a base-36 timestamp and a suffix that identifies the tab, so
//   ids are chronological and the logs of two tabs merge by set union.
// - Undo and reset are events too, so nothing is deleted. The exceptions are drafts, of which only
//   the latest per control is kept, and events that Python reports as invalid.
// - A storage error never loses an event from memory. It sets `storageError`, and the next save
//   retries the write.

const EVENT_VERSION = 2;
/** The text length above which a quota error is attributed to the event, and not to the store. */
export const LARGE_TEXT_LENGTH = 200_000;
const TAB_ID = Math.random().toString(36).slice(2, 8);

/**
 * `on` names the event's stream. rater/state/events.py defines the fields of each type.
 * @typedef {{ v: number, id: string, type: string, [field: string]: any }} LogEvent
 * @typedef {import("./protocol.d.ts").Effects} Effects
 *
 * @typedef {object} Store Local storage (storage.js) or an LMS (scorm.js). Any method may throw.
 * @property {() => string[]} read Returns each event as JSON.
 * @property {(event: LogEvent, log: Log, replacedIds: string[]) => void} write
 * @property {(isValid: (json: string) => boolean) => void} [deleteInvalid]
 * @property {(effects: Effects, requestEvents: LogEvent[], log: Log) => void} [applyEffects]
 * @property {string} [error] Why accepted writes have not been persisted.
 */

/** Sorts in place. @param {LogEvent[]} events */
export const sortById = (events) => events.sort((a, b) => a.id < b.id ? -1 : 1);

/** Returns undefined if `json` is malformed or from a newer version. @param {string} json @returns {LogEvent | undefined} */
function parseEvent(json) {
  try {
    const event = JSON.parse(json);
    if (event.v <= EVENT_VERSION && /^[0-9a-z]{9}-\w*$/.test(event.id)) return event;
  } catch { /* malformed */ }
}

export class Log {
  /** @type {LogEvent[]} */
  events = [];
  /** Incremented when events are added, to detect views that were built from an older log. */
  revision = 0;
  /**
   * "full" and "oversized" are quota errors (see LARGE_TEXT_LENGTH); "blocked" is any other exception.
   * "corrupt" means an invalid event, and suspends all writes until `discardInvalidEvents`.
   * @type {"" | "blocked" | "full" | "oversized" | "corrupt"}
   */
  storageError = "";
  /** Includes the ids of removed events, so that `merge` does not add them again. */
  #seenIds = new Set();
  #invalidIds = new Set();
  /** Events to write, by id, with the stored ids that each replaces. @type {Map<string, { event: LogEvent, replacedIds: string[] }>} */
  #pendingWrites = new Map();

  /** @param {Store | null} store Null keeps the log in memory only. */
  constructor(store, onChange = () => {}) {
    this.store = store;
    this.onChange = onChange;
    this.merge();
  }

  /**
   * Adds the store's unseen events or, if given, those in `importedJson`, which are then saved.
   * @param {string[]} [importedJson]
   * @returns {boolean} Whether any event was new.
   */
  merge(importedJson) {
    const previousCount = this.events.length;
    try {
      for (const event of (importedJson ?? this.store?.read() ?? []).map(parseEvent)) {
        if (!event) this.storageError = "corrupt";
        else if (!this.#seenIds.has(event.id)) this.#upsert(event);
      }
    } catch {
      this.storageError = "blocked";
    }
    const newEvents = this.events.slice(previousCount);
    if (importedJson) this.#save(newEvents);
    sortById(this.events);
    if (newEvents.length) this.revision++;
    return newEvents.length > 0;
  }

  /** @param {{ type: string, [field: string]: any }} fields @param {LogEvent[]} replacedEvents */
  append(fields, replacedEvents = []) {
    // The new id must sort last even if the clock has not advanced. parseInt stops at "-".
    const timestamp = Math.max(Date.now(), parseInt(this.events.at(-1)?.id ?? "0", 36) + 1);
    const id = `${timestamp.toString(36).padStart(9, "0")}-${TAB_ID}`;
    const event = { v: EVENT_VERSION, id, ...fields };
    this.events = this.events.filter((other) => !replacedEvents.includes(other));
    this.#upsert(event);
    this.revision++;
    const replacedIds = replacedEvents.flatMap(({ id }) => this.#cancelWrite(id));
    this.#pendingWrites.set(id, { event, replacedIds });
    this.#save([]);
    this.onChange();
  }

  /** Returns a control's value, or undefined if it was never changed. @param {string} name @returns {string | undefined} */
  getDraft(name) {
    return this.events.findLast((event) => event.name === name)?.text;
  }

  /** @param {string} name @param {string} text */
  setDraft(name, text) {
    if (text === this.getDraft(name)) return;
    this.append({ type: "draft", name, text }, this.events.filter((event) => event.name === name));
  }

  /**
   * Returns the stream's events that are not undone, from its last reset onwards.
   * Unlike `get_active_events` in rater/state/reducer.py, it includes the reset, for Undo to target.
   * @param {string} stream
   */
  getActiveEvents(stream) {
    const streamEvents = this.events.filter(({ on }) => on === stream);
    const undoneIds = new Set(streamEvents.map(({ type, arg }) => type === "undo" && arg));
    const events = streamEvents.filter(({ id, type }) => type !== "undo" && !undoneIds.has(id));
    return events.slice(Math.max(events.findLastIndex(({ type }) => type === "reset"), 0));
  }

  /** Stores the events that Python updated, and drops invalid ones. @param {Effects} effects @param {LogEvent[]} requestEvents */
  applyEffects(effects, requestEvents) {
    const { updated_events: updatedEvents, invalid_event_ids: invalidIds } = effects;
    for (const event of updatedEvents) this.#upsert(event);
    for (const id of invalidIds) {
      this.storageError = "corrupt";
      this.#invalidIds.add(id);
      this.#cancelWrite(id);
    }
    this.events = sortById(this.events.filter(({ id }) => !invalidIds.includes(id)));
    const processedEvents = [...requestEvents, ...updatedEvents];
    this.#save(updatedEvents, () => this.store?.applyEffects?.(effects, processedEvents, this));
  }

  /** Deletes unreadable and invalid events from the store, and resumes saving. */
  discardInvalidEvents() {
    const isValid = (/** @type {string} */ json) => {
      const event = parseEvent(json);
      return event !== undefined && !this.#invalidIds.has(event.id);
    };
    this.storageError = "";
    this.#save([], () => this.store?.deleteInvalid?.(isValid));
    this.onChange();
  }

  /** @param {LogEvent} event */
  #upsert(event) {
    if (this.#seenIds.has(event.id)) this.events = this.events.filter(({ id }) => id !== event.id);
    this.events.push(event);
    this.#seenIds.add(event.id);
  }

  /** Cancels a pending write. Returns the stored ids of the event or of the drafts it replaced. @param {string} id */
  #cancelWrite(id) {
    const replacedIds = this.#pendingWrites.get(id)?.replacedIds ?? [];
    this.#pendingWrites.delete(id);
    return replacedIds.length ? replacedIds : [id];
  }

  /**
   * Writes `events` and all pending writes. One failed write does not block the others.
   * @param {LogEvent[]} events
   * @param {() => void} prepareStore Called before the writes.
   */
  #save(events, prepareStore = () => {}) {
    for (const event of events) {
      this.#pendingWrites.set(event.id, {
        replacedIds: [],
        ...this.#pendingWrites.get(event.id),
        event,
      });
    }
    // A newer version may have written the unreadable data, so the store is left untouched.
    if (this.storageError === "corrupt") return;
    if (this.#pendingWrites.size) this.storageError = "";
    this.#attemptWrite(prepareStore, false);
    for (const [id, { event, replacedIds }] of this.#pendingWrites) {
      this.#attemptWrite(() => {
        this.store?.write(event, this, replacedIds);
        this.#pendingWrites.delete(id);
      }, event.text?.length > LARGE_TEXT_LENGTH);
    }
  }

  /** @param {() => void} write @param {boolean} isOversized */
  #attemptWrite(write, isOversized) {
    try {
      write();
    } catch (error) {
      if (Object(error).name !== "QuotaExceededError") this.storageError = "blocked";
      else this.storageError = isOversized ? this.storageError || "oversized" : "full";
    }
  }
}
