// Handles button clicks. `data-action` names a handler, or else an event to append to the nearest
// `data-stream`, and `data-arg` is its argument. A button with a `name` sets that control instead.

import { setAttribute } from "./bind.js";
import { getString } from "./language.js";
import { listenForShortcuts } from "./shortcuts.js";

/** @typedef {(argument: string, button: HTMLElement) => void} Action */

const DEBOUNCE_MS = 300; // longer than the interval within a double click or a double tap

/** @param {Element} button */
const getStream = (button) => button.closest("[data-stream]")?.getAttribute("data-stream") ?? "";
/** @param {Element} button @returns {HTMLTextAreaElement} */
const getOutputField = (button) => Object(button.closest(".output")?.querySelector("textarea"));

/** Frames may block both actions, so the exported text is always displayed too. @type {Record<string, Action>} */
const EXPORT_ACTIONS = {
  async copy(_, button) {
    const field = getOutputField(button);
    field.select();
    const isCopied = await navigator.clipboard?.writeText(field.value).then(
      () => true,
      () => false,
    );
    const status =
      /** @type {HTMLElement} */ (button.parentElement?.querySelector("[role=status]"));
    status.textContent = getString(isCopied ? "copied" : "selected");
    setTimeout(() => status.textContent = "", 4000);
  },
  download(name, button) {
    // Spreadsheets need the byte order mark to read a CSV as UTF-8.
    const file = new Blob([name.endsWith(".csv") ? "\ufeff" : "", getOutputField(button).value]);
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name })
      .click();
  },
};

export class Buttons {
  /** The button that a pointer clicked within the last DEBOUNCE_MS. @type {HTMLElement | undefined} */
  #debouncedButton;
  #debounceTimer = 0;

  /** @param {import("./page.js").Page} page @param {Record<string, Action>} actions */
  constructor(page, actions) {
    const { root, log } = this.page = page;
    // Drops a double click's second click, even on buttons that the browser handles.
    root.addEventListener("click", (event) => {
      if (event.detail !== 2 || !Object(event.target).closest("button, a[data-transfer]")) return;
      event.preventDefault();
      event.stopPropagation();
    }, { capture: true });
    root.addEventListener("click", ({ target, detail }) => {
      const button = /** @type {Element} */ (target).closest("button[data-action], button[name]");
      if (!(button instanceof HTMLButtonElement)) return;
      const { action: name = "", arg = "", debounced } = button.dataset,
        on = getStream(button);
      // `detail` is 0 for keyboard and scripted clicks, which are not debounced.
      if (button.getAttribute("aria-disabled") && (debounced === undefined || detail)) return;
      if (detail) this.#startDebounce(button);
      const action = actions[name] ?? EXPORT_ACTIONS[name];
      if (button.name) page.setControl(button.name, button.value);
      else if (action) action(arg, button);
      else if (name === "undo") {
        log.append({ on, type: name, arg: arg || this.#findUndoTarget(on) });
      } else if (["reset", "flip", "remove"].includes(name)) log.append({ on, type: name, arg });
      else log.append({ on, type: "press", button: name, arg });
    });
    listenForShortcuts(root, page.unmountController.signal);
  }

  /** Touch screens may report a double tap as two single clicks. @param {HTMLElement} button */
  #startDebounce(button) {
    this.#debouncedButton = button;
    this.#disableDebouncedButtons();
    clearTimeout(this.#debounceTimer);
    this.#debounceTimer = Number(setTimeout(() => {
      this.#debouncedButton = undefined;
      this.page.render();
    }, DEBOUNCE_MS));
  }

  /** `data-debounce-group` buttons are disabled together, because a click on one changes what the others mean. */
  #disableDebouncedButtons() {
    const clicked = this.#debouncedButton;
    if (!clicked) return;
    const group = clicked.matches("[data-debounce-group]")
      ? this.page.root.querySelectorAll("[data-debounce-group]")
      : [];
    for (const button of /** @type {HTMLElement[]} */ ([clicked, ...group])) {
      if (button.hasAttribute("aria-disabled")) continue;
      for (const name of ["aria-disabled", "data-debounced"]) setAttribute(button, name, true);
    }
  }

  /** Returns the id of the event that Undo would cancel. @param {string} stream */
  #findUndoTarget(stream) {
    return this.page.log.getActiveEvents(stream).findLast(({ type }) => type !== "resume")?.id;
  }

  /** Calls `render`, then disables buttons that are debounced or have nothing to undo. @param {() => void} render */
  wrapRender(render) {
    /** @param {string} selector @returns {HTMLElement[]} */
    const selectAll = (selector) => Object([...this.page.root.querySelectorAll(selector)]);
    for (const button of selectAll("[data-debounced]")) {
      for (const name of ["aria-disabled", "data-debounced"]) setAttribute(button, name, false);
    }
    render();
    for (const button of selectAll("[data-action=undo]:not([data-set])")) {
      setAttribute(button, "aria-disabled", !this.#findUndoTarget(getStream(button)));
    }
    this.#disableDebouncedButtons();
  }
}
