// A SCORM 1.2 session that resends values until the LMS has confirmed them.

const DEBOUNCE_MS = 1500, RETRY_MS = 5000; // a commit blocks the page, so it waits for a pause

/** Placeholders for elements that take only certain words. @type {Record<string, string>} */
const KEYWORD_PLACEHOLDERS = {
  completed: "passed",
  incomplete: "browsed",
  browsed: "incomplete",
  suspend: "",
  choice: "likert",
  "fill-in": "performance",
  correct: "neutral",
  wrong: "neutral",
};

/** Return the nearest frame or opener that has the LMS's API. @returns {any} */
function findApiWindow() {
  for (const start of [self, opener]) {
    for (let frame = start; frame; frame = frame.parent === frame ? null : frame.parent) {
      try {
        if (frame.API) return frame;
      } catch { /* a frame of another origin */ }
    }
  }
}

/**
 * Return a valid value that differs from `value` and is harmless if the LMS keeps it.
 * @param {string} name @param {string} value
 */
function getPlaceholder(name, value) {
  // Moodle compares scores as numbers, and rounds grades to five decimal places.
  if (name.includes(".score.")) {
    return (Number(value) + (value === "100" ? -1e-6 : 1e-6)).toFixed(6);
  }
  if (name.endsWith(".id")) return `${value}_`;
  return KEYWORD_PLACEHOLDERS[value] ?? `${value} `;
}

export class ScormSession {
  /** Whether a commit has failed and no later one has been confirmed. */
  hasFailed = false;
  #window = findApiWindow();
  #startTime = Date.now();
  /** The values set in this session. @type {Map<string, string>} */
  #values = new Map();
  /** The values that no confirmed commit has included. @type {Map<string, string>} */
  #unconfirmedValues = new Map();
  #needsResend = false;
  /** False for an LMS that sends every commit as a beacon, where a beacon signals no failure. */
  #hasBlockingCommits = false;
  #isUnloading = false;
  #timer = 0;

  /** @param {() => void} onCommit Called after each commit, whatever its result. */
  constructor(onCommit) {
    this.onCommit = onCommit;
  }

  initialize() {
    if (!this.#callApi("LMSInitialize", "")) throw new Error("LMSInitialize returned false");
    addEventListener("visibilitychange", () => {
      if (this.#isUnloading || !this.#unconfirmedValues.size) return;
      if (document.hidden) this.#commit();
      else this.scheduleCommit(0);
    });
    addEventListener("pagehide", () => {
      this.#isUnloading = true;
      if (!this.#commit()) this.#commit();
      this.#callApi("LMSFinish", "");
    }, { once: true });
  }

  /** @param {string} name */
  getValue(name) {
    return String(this.#window.API.LMSGetValue(name) ?? "");
  }

  /** Return whether the LMS accepted `value`. @param {string} name @param {string} value */
  setValue(name, value) {
    if (this.#values.get(name) === value) return true;
    if (!this.#callApi("LMSSetValue", name, value)) return false;
    this.#values.set(name, value);
    this.#unconfirmedValues.set(name, value);
    this.scheduleCommit(DEBOUNCE_MS);
    return true;
  }

  /** @param {string} name */
  isUnconfirmed(name) {
    return this.#unconfirmedValues.has(name);
  }

  /** @param {number} delayMs */
  scheduleCommit(delayMs) {
    clearTimeout(this.#timer);
    if (!this.#isUnloading) this.#timer = Number(setTimeout(() => this.#commit(), delayMs));
  }

  /** @param {string} method @param {string[]} parameters */
  #callApi(method, ...parameters) {
    return String(this.#window.API[method](...parameters)) === "true";
  }

  /** Return what LMSCommit returned. */
  #commit() {
    clearTimeout(this.#timer);
    // A hidden or unloading page commits by beacon, so there a beacon signals no failure.
    const isBackground = document.hidden || this.#isUnloading;
    if (this.hasFailed || (this.#needsResend && !isBackground)) this.#markValuesDirty();
    const duration = new Date(Math.min(Date.now() - this.#startTime, 86_399_000));
    this.#callApi("LMSSetValue", "cmi.core.session_time", duration.toISOString().slice(11, 19));
    const { isAccepted, usedBeacon } = this.#observeCommit();
    this.#hasBlockingCommits ||= !usedBeacon;
    const isConfirmed = isAccepted && !(usedBeacon && this.#hasBlockingCommits);
    if (isConfirmed) this.#unconfirmedValues.clear();
    this.#needsResend = !isConfirmed;
    this.hasFailed = !isConfirmed && (this.hasFailed || !isAccepted || !isBackground);
    if (this.hasFailed) this.scheduleCommit(RETRY_MS);
    this.onCommit();
    return isAccepted;
  }

  /** Moodle sends only the values that changed since the last commit, even if that one failed. */
  #markValuesDirty() {
    for (const [name, value] of this.#unconfirmedValues) {
      this.#callApi("LMSSetValue", name, getPlaceholder(name, value));
    }
    this.#callApi("LMSCommit", "");
    for (const [name, value] of this.#unconfirmedValues) this.#callApi("LMSSetValue", name, value);
  }

  /** After a network error Moodle falls back to sendBeacon and returns "true", so detect that call. */
  #observeCommit() {
    const { navigator } = this.#window, { sendBeacon } = navigator;
    let usedBeacon = false;
    navigator.sendBeacon = (/** @type {unknown[]} */ ...parameters) => {
      usedBeacon = true;
      return sendBeacon.apply(navigator, parameters);
    };
    try {
      const isAccepted = this.#callApi("LMSCommit", "");
      return { isAccepted, usedBeacon };
    } finally {
      navigator.sendBeacon = sendBeacon;
    }
  }
}
