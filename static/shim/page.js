// The mounted page: renders its sections' views, and records the user's input in the log.

import { bindElement } from "./bind.js";
import { Buttons } from "./buttons.js";
import { recordControls, restoreControls } from "./controls.js";
import { applyEmbedSettings } from "./host.js";
import { formatNumber } from "./language.js";
import { needsMigration } from "./migrations.js";
import { readJson, readPrerenderedViews } from "./site.js";
import { listOtherUsers } from "./storage.js";

/**
 * What a script in static/pages/ adds to its page.
 * @typedef {object} PageScript
 * @property {Record<string, import("./bind.js").Widget>} [widgets]
 * @property {Record<string, import("./buttons.js").Action>} [actions]
 * @property {Record<string, (view: any) => object>} [optimistic] By section: computes fields that
 *   override the cached view's, so that the page reacts before Python responds.
 * @property {() => Record<string, string>} [getClientContext] Request inputs that are not logged.
 * @property {() => void} [onWorkerRestart]
 * @property {number} [timeoutSeconds] The longest allowed interval between a request's heartbeats.
 */

/**
 * Calls `render`, then scrolls so that a focused, visible field keeps its viewport position.
 * Native scroll anchoring fails when `render` removes the browser's anchor node.
 * @param {() => void} render
 */
function preserveFieldPosition(render) {
  const field = document.activeElement;
  const before = field?.matches("input, select, textarea") && field.getBoundingClientRect();
  render();
  if (!field || !before || before.bottom <= 0 || before.top >= innerHeight) return;
  if (field !== document.activeElement || !field.getClientRects().length) return;
  const offset = Math.round(field.getBoundingClientRect().top - before.top);
  const scroller = document.documentElement.dataset.framed === "true" ? document.body : globalThis;
  if (offset) scroller.scrollBy(0, offset);
}

export class Page {
  /** Aborted when the page is unmounted, to remove listeners outside `root`. */
  unmountController = new AbortController();
  #prerenderedViews;
  #buttons;
  #otherUsers;

  /** @param {HTMLElement} root @param {import("./session.js").Session} session @param {(page: Page) => PageScript} createScript */
  constructor(root, session, createScript) {
    this.root = root;
    this.session = session;
    this.log = session.log;
    this.name = root.dataset.name ?? "";
    this.catalog = readJson("[data-catalog]", root);
    // Optimistic updates apply the log to these views, which needs events in the current format.
    this.#prerenderedViews = this.log.events.some(needsMigration) ? {} : readPrerenderedViews(root);
    this.#otherUsers = listOtherUsers(session.userId);
    applyEmbedSettings(root);
    this.script = createScript(this);
    recordControls(root, this.log, () => session.refresh());
    this.#buttons = new Buttons(this, {
      retry: () => session.restartWorker(),
      discard: () => this.log.discardInvalidEvents(),
      createUser: () => session.switchUser(Date.now().toString(36)),
      switchUser: (userId) => session.switchUser(userId),
      ...this.script.actions,
    });
  }

  /** Sets every control from the log, and refreshes the views. */
  restoreControls() {
    restoreControls(this.root, this.log);
    this.session.refresh();
  }

  /** Changes a control as user input would. @param {string} name @param {string} text */
  setControl(name, text) {
    this.log.setDraft(name, text);
    restoreControls(this.root, this.log);
  }

  getVisibleSections() {
    return [...this.root.querySelectorAll("[data-section]")]
      .filter((section) => !section.closest("details:not([open]), [hidden] *, .hidden-panel"))
      .map((section) => section.getAttribute("data-section") ?? "");
  }

  /** Returns Python's latest view of `section`, or else the prerendered one. @param {string} section */
  getView(section) {
    return (section in this.session.views ? this.session.views : this.#prerenderedViews)[section];
  }

  /** @param {string} [selector] Limits rendering to the matching elements. */
  render(selector) {
    const { root, script } = this, shim = this.#buildShimView();
    /** @param {string} section */
    const getSectionScope = (section) => {
      const view = this.getView(section);
      return { ...view, ...script.optimistic?.[section]?.(view ?? {}), shim, getSectionScope };
    };
    const focused = document.activeElement, container = focused?.closest("details, section");
    const bindElements = () => {
      for (const element of selector ? root.querySelectorAll(selector) : [root]) {
        bindElement(Object(element), { shim, getSectionScope }, script.widgets ?? {});
      }
    };
    preserveFieldPosition(() => this.#buttons.wrapRender(bindElements));
    // If the focused control was removed or hidden, focus moves to its container's first control.
    if (!container || (focused?.isConnected && !focused.closest("[hidden]"))) return;
    const controls =
      /** @type {HTMLElement[]} */ ([...container.querySelectorAll("summary, button, input")]);
    controls.find((control) => control.getClientRects().length)?.focus({ preventScroll: true });
  }

  /** @returns {import("./protocol.d.ts").ShimView} */
  #buildShimView() {
    const { log, session: { error, isLoading, isUpToDate, progress } } = this;
    const storageError = log.storageError || log.store?.error, hasEvents = log.events.length > 0;
    return {
      isLoading,
      progress,
      progressText: formatNumber(progress, { style: "percent" }),
      failure: error ? { any: true, [error.kind]: true } : {},
      failureDetail: error?.message ?? "",
      isStale: !isUpToDate,
      storageError: storageError ? { [storageError]: true } : null,
      answerCount: log.getActiveEvents("routes").filter(({ type }) => type === "answer").length,
      hasEvents,
      otherUsers: this.#otherUsers,
      isNewUser: !hasEvents && this.#otherUsers.length > 0,
    };
  }
}
