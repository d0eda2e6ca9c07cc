// Holds text typed into the class page until Python has removed its private columns. It is kept in
// sessionStorage, which survives a reload but is not part of the log or of work links.

import { SCOPE_KEY } from "../shim/storage-keys.js";

/** Fallback for previews, and for blocked or full storage. @type {Map<string, string>} */
const cache = new Map();

/** The pending text of the current user's selected class. */
export class PendingText {
  #page;

  /** @param {import("../shim/page.js").Page} page */
  constructor(page) {
    this.#page = page;
  }

  get #key() {
    const className = this.#page.log.getDraft("class-shown") ?? "";
    return [SCOPE_KEY, "pending-codes", this.#page.session.userId, className.toLowerCase()].join(
      ":",
    );
  }

  /** Returns undefined if nothing is pending. @returns {string | undefined} */
  read() {
    const { log } = this.#page, storedText = log.getDraft("codes") ?? "";
    try {
      const json = cache.get(this.#key) ?? (log.store && sessionStorage.getItem(this.#key));
      const { baseText, text } = JSON.parse(json ?? "");
      // If another tab has changed the stored list since the edit, keep both versions.
      return baseText === storedText ? text : `${storedText}\n${text}`;
    } catch {
      return undefined;
    }
  }

  /** @param {string} [text] Omit it to delete the pending text. */
  write(text) {
    const { log } = this.#page;
    const record = { baseText: log.getDraft("codes") ?? "", text };
    const json = text === undefined ? "" : JSON.stringify(record);
    cache.set(this.#key, json);
    if (!log.store) return;
    try {
      sessionStorage.removeItem(this.#key);
      if (json) sessionStorage.setItem(this.#key, json);
    } catch { /* the cache still holds it */ }
  }
}
