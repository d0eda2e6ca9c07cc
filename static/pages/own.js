// The own-data page: passes picked files to the worker, and renders menus and the pair queue.

import { createPairQueue } from "./pair-queue.js";

const FILE_DIRECTORY = "/opened/"; // must match rater/pages/own/sources.py

/** [picker, file info] for each blob in `session.files`. @type {WeakMap<Blob, any>} */
const fileEntries = new WeakMap();
let lastFileId = 0;

/** Whether an event can change the selected table or its next pair. @param {any} event */
const affectsQueue = ({ on, name }) =>
  /^(own(?!-files|-sides|-reading:(answers|features|pasted))|table$)/.test(name ?? on);

/** @param {import("../shim/page.js").Page} page @returns {import("../shim/page.js").PageScript} */
export function own(page) {
  const { root, log, session } = page, pairQueue = createPairQueue(page);
  /** The status of the pair on screen, which stays while the queue is waiting. @type {any} */
  let currentStatus = null;
  /** @param {string} on @param {string} button @param {string} arg */
  const logPress = (on, button, arg) => log.append({ on, type: "press", button, arg });
  const serializeFiles = () =>
    JSON.stringify(Object.fromEntries([...session.files.values()].map((f) => fileEntries.get(f))));
  /** @param {string} picker */
  function releaseFile(picker) {
    for (const [path, file] of session.files) {
      if (fileEntries.get(file)[0] === picker) session.files.delete(path);
    }
  }

  root.addEventListener("input", ({ target }) => {
    const { table } = Object(target).dataset;
    if (table && log.getActiveEvents("own-tables").at(-1)?.arg !== table) {
      logPress("own-tables", "show", table);
    }
  });
  root.addEventListener("change", async ({ target }) => {
    const input = Object(target), { picker, maxBytes } = input.dataset, [file] = input.files ?? [];
    if (!picker || !file) return;
    // Copy the content, because a File becomes unreadable once it is edited on disk.
    const copy = new Blob(file.size > maxBytes ? [] : [await file.arrayBuffer().catch(() => "")]);
    input.value = ""; // so that picking the same file again fires a change event
    if (log !== session.log) return; // the user was switched during the read
    const { name, size } = file, id = `${++lastFileId}`;
    releaseFile(picker);
    fileEntries.set(copy, [picker, { id, name, size }]);
    session.files.set(FILE_DIRECTORY + id, copy);
    if (picker === "options") logPress("own-tables", "open", name);
    else logPress("own-files", picker, name);
  });

  /** @param {any} view */
  const getOpeningState = (view) => ({
    is_opening: session.files.size > 0 && view.files !== serializeFiles(),
  });
  return {
    getClientContext: () => ({ files: serializeFiles() }),
    widgets: {
      menu(element, { on, button, value, entries }) {
        const select = /** @type {HTMLSelectElement} */ (element);
        select.replaceChildren(
          ...entries.map((/** @type {string[]} */ [key, text]) => new Option(text, key)),
        );
        select.value = value;
        select.onchange = () => logPress(on, button, select.value);
      },
      storeDraft: (_, [name, text]) => queueMicrotask(() => log.setDraft(name, text)),
    },
    actions: {
      ...pairQueue.actions,
      openOptionsPanel() {
        const panel = /** @type {HTMLDetailsElement} */ (root.querySelector("#table"));
        panel.open = true;
        panel.querySelector("summary")?.focus();
        panel.scrollIntoView();
      },
      closeFile(picker) {
        releaseFile(picker);
        logPress("own-files", picker, "");
      },
      removeFileTable(stream) {
        if (session.views["own.options"].is_file_open) releaseFile("options");
        log.setDraft(stream, "");
        logPress("own-tables", "close", "");
      },
    },
    optimistic: {
      "own.question"(view) {
        const newEvents = log.events.filter((e) => e.id > view.last_event_id && affectsQueue(e));
        const isValid = newEvents.every(({ on, type }) => on === view.stream && type === "answer");
        // Until Python replaces an invalid queue, the empty stream disables Undo and Reset.
        const stream = isValid ? view.stream : "";
        const can_reset = log.getActiveEvents(stream).some(({ type }) => type === "answer");
        if (view.is_unreadable) return { stream, can_reset };
        const pairState = pairQueue.getCurrentPair(isValid ? view : {});
        if (!pairState.waiting) currentStatus = view.statuses[newEvents.length];
        return { ...pairState, current_status: currentStatus, stream, can_reset };
      },
      "own.options": getOpeningState,
      "own.imported": getOpeningState,
    },
  };
}
