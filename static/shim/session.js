// The state that outlives a page: the user's log, the worker, and the loop that requests views.
//
//   created --> starting --> busy <--> idle
//                |  ^         |
//                |  +---------+  an error while busy replaces the worker
//                +--> failed     an error while starting, or an invalid setting at any time
//
// The request loop runs exactly while the state is "starting" (the worker has not yet returned
// views) or "busy". It has one request in flight, so changes made meanwhile share the next one.
// restartWorker() returns from "failed" or "idle" to "created".

import { notifyHost } from "./host.js";
import { Log } from "./log.js";
import { AppError, settings, site } from "./site.js";
import { createLocalStore, readUserId, writeUserId } from "./storage.js";
import { WorkerClient } from "./worker-client.js";

/** @import { Page } from "./page.js" */

const FRAME_DELAY_MS = 5; // between the requests for a job's frames: see rater/state/jobs.py
/** The documented `<html data-state>` of each session state. */
const PUBLIC_STATES = {
  created: "loading",
  starting: "loading",
  busy: "ready",
  idle: "ready",
  failed: "failed",
};
const html = document.documentElement;
const usesLocalStorage = site.format !== "scorm" &&
  !new URLSearchParams(location.search).has("preview");

export class Session {
  /** @type {Page | undefined} */
  page;
  /** Python's latest view of each section. @type {Record<string, any>} */
  views = {};
  /** The user's open files, by their path in the worker. @type {Map<string, Blob>} */
  files = new Map();
  /** The fraction of Python that has been downloaded, in whole percent steps. */
  progress = 0;
  /** Set in the "failed" state. @type {AppError | undefined} */
  error;
  userId = usesLocalStorage ? readUserId() : "";
  log = this.#openLog();
  /** @type {keyof typeof PUBLIC_STATES} */
  #state = "created";
  #worker = this.#createWorker();
  /** The next frame to request of each job. @type {Record<string, number>} */
  #frames = {};
  /** Differs from `page.name` while the next page downloads. */
  #targetPageName = "";
  /** Compared before and after a request, to detect that its inputs have changed. */
  #refreshCount = 0;
  /** The log revision that the page's views were built from. @type {number | undefined} */
  #viewRevision;

  /** @param {() => void} remountPage */
  constructor(remountPage) {
    this.remountPage = remountPage;
    if (!usesLocalStorage) return;
    const syncWithStorage = () => {
      if (readUserId() !== this.userId) this.switchUser(readUserId());
      else if (this.log.merge()) this.page?.restoreControls();
    };
    // Another tab wrote a key (see storage-keys.js), or the back/forward cache restored this page.
    addEventListener("storage", ({ key }) => /^rater(-3)?:/.test(key ?? "") && syncWithStorage());
    addEventListener("pageshow", ({ persisted }) => persisted && syncWithStorage());
  }

  get isLoading() {
    return PUBLIC_STATES[this.#state] === "loading";
  }

  /** Whether `views` reflects the current log. */
  get isUpToDate() {
    return this.#viewRevision === this.log.revision;
  }

  get #isLoopRunning() {
    return this.#state === "starting" || this.#state === "busy";
  }

  /** Other tabs follow, through the storage event. @param {string} userId */
  switchUser(userId) {
    if (usesLocalStorage) writeUserId(userId);
    this.userId = userId;
    this.log = this.#openLog();
    this.views = {};
    this.files.clear();
    this.remountPage();
  }

  /** Starts downloading the Python bundle of a page that is about to be mounted. @param {string} name */
  preparePage(name) {
    this.#targetPageName = name;
    this.#setState(this.#state); // updates `data-busy`
    this.#worker.addFile(`python-${name}`);
  }

  /** @param {Page} page */
  setPage(page) {
    this.page?.unmountController.abort();
    if (page.root.lang !== this.page?.root.lang) this.views = {};
    [this.page, this.#targetPageName, this.#viewRevision] = [page, page.name, undefined];
    page.restoreControls();
  }

  /** Renders the page from the cached views, and requests new ones. */
  refresh() {
    this.#refreshCount++;
    this.page?.render();
    if (this.page && this.#state === "created") this.#runRequestLoop("starting");
    else if (this.#state === "idle") this.#runRequestLoop("busy");
  }

  /** Aborts any running request, and replaces the worker. */
  restartWorker() {
    this.#worker.terminate(); // a running loop handles this as an error
    if (!this.#isLoopRunning) {
      this.#worker = this.#createWorker();
      this.#setState("created");
    }
    this.refresh();
  }

  /** @param {keyof typeof PUBLIC_STATES} state */
  #setState(state) {
    this.#state = state;
    html.dataset.state = PUBLIC_STATES[state];
    html.toggleAttribute(
      "data-busy",
      this.#isLoopRunning || this.#targetPageName !== this.page?.name,
    );
  }

  #openLog() {
    // scorm.js defines createScormStore.
    const store = Object(globalThis).createScormStore?.(() => this.page?.render()) ?? null;
    return new Log(usesLocalStorage ? createLocalStore(this.userId) : store, () => this.refresh());
  }

  #createWorker() {
    [this.progress, this.error] = [0, undefined];
    return new WorkerClient((fraction) => {
      const progress = Math.floor(fraction * 100) / 100;
      if (progress === this.progress) return;
      this.progress = progress;
      this.page?.render(".loading-indicator");
    });
  }

  /** @param {"starting" | "busy"} initialState */
  async #runRequestLoop(initialState) {
    this.#setState(initialState);
    while (this.page && this.#isLoopRunning) {
      try {
        const { page } = this, refreshCount = this.#refreshCount;
        await this.#downloadFiles(page);
        if (refreshCount !== this.#refreshCount) continue; // there may be more files to download
        const isComplete = await this.#updateViews(page);
        if (isComplete && refreshCount === this.#refreshCount) return this.#setState("idle");
      } catch (error) {
        this.#handleError(error instanceof AppError ? error : new AppError("stopped", `${error}`));
      }
    }
  }

  /** @param {Page} page */
  #downloadFiles(page) {
    for (const bundle of ["python", `python-${page.name}`]) this.#worker.addFile(bundle);
    for (const [path, file] of this.files) this.#worker.addFile(path, file);
    return this.#worker.waitUntilReady();
  }

  /** Sends one request and applies its response. Returns false if another is needed. @param {Page} page */
  async #updateViews(page) {
    const { log } = this, { revision } = log, events = [...log.events];
    const sections = page.getVisibleSections();
    const response = await this.#worker.sendRequest({
      sections,
      settings,
      log: events,
      frames: this.#frames,
      client_context: { format: site.format, ...page.script.getClientContext?.() },
      catalog: page.catalog,
    }, page.script.timeoutSeconds);
    if (response.type === "user_error") throw new AppError("setting", response.message);
    if (response.type === "module_required") {
      this.#worker.addFile(`python-${response.module}`);
      return false;
    }
    if (log !== this.log || page.root.lang !== html.lang) return false; // another user or language

    const { views, effects } = response;
    Object.assign(this.views, views);
    Object.assign(this.#frames, effects.frames);
    log.applyEffects(effects, events);
    if (page === this.page) this.#viewRevision = revision;
    this.#setState("busy");
    this.page?.render();
    // Rendering may reveal a section, whose cached view is stale.
    const haveSectionsChanged = `${this.page?.getVisibleSections()}` !== `${sections}`;
    if (haveSectionsChanged) {
      this.#viewRevision = undefined;
      this.page?.render();
    }
    notifyHost(effects, this.userId);
    const hasRunningJobs = Object.keys(effects.frames).length > 0;
    if (hasRunningJobs) await new Promise((resolve) => setTimeout(resolve, FRAME_DELAY_MS));
    return !hasRunningJobs && !haveSectionsChanged && !effects.has_pending_updates;
  }

  /** Replacing a worker loses nothing, because every request carries the whole log. @param {AppError} error */
  #handleError(error) {
    this.#worker.terminate();
    if (this.#state === "busy" && error.kind !== "setting") {
      this.#worker = this.#createWorker();
      this.#setState("starting");
      this.page?.script.onWorkerRestart?.();
    } else {
      this.error = error;
      this.#setState("failed");
    }
    this.page?.render();
  }
}
