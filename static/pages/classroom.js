import { renderChart } from "../widgets/chart.js";
import { renderRoom } from "../widgets/room.js";
import { selectClass } from "./class-lists.js";
import { PendingText } from "./pending-text.js";

/**
 * An opened file that Python has not yet accepted. It is kept per log, so that it survives a change
 * of page or language.
 * @type {WeakMap<object, Record<string, string>>}
 */
const pendingFiles = new WeakMap();
/** Incremented when the pending input changes, to identify stale results. */
let revision = 0;

/** Return "" if the file cannot be read. @param {Blob} file @returns {Promise<string>} */
const readBase64 = (file) =>
  new Promise((resolve) => {
    const reader = new FileReader();
    reader.onloadend = () => resolve(String(reader.result).split("base64,")[1] ?? "");
    reader.readAsDataURL(file);
  });

/** @param {import("../shim/page.js").Page} page @returns {import("../shim/page.js").PageScript} */
export function classroom(page) {
  const { root, log, session } = page, pendingText = new PendingText(page);
  const textarea = /** @type {HTMLTextAreaElement} */ (root.querySelector("[name=codes]"));

  function showPendingText() {
    const text = pendingText.read();
    if (text !== undefined && text !== textarea.value) textarea.value = text;
  }

  /** @param {Record<string, string>} [file] Replaces any pending file. */
  function submitInput(file) {
    pendingFiles.delete(log);
    if (file) pendingFiles.set(log, file);
    revision++;
    session.refresh();
  }

  revision++; // a cached view may belong to another class or user
  showPendingText();
  textarea.addEventListener("change", showPendingText); // fired when the shim restores the draft
  textarea.addEventListener("input", (event) => {
    event.stopPropagation(); // prevents the shim from storing the unfiltered text
    pendingText.write(textarea.value);
    submitInput();
  });
  root.querySelector("[type=file]")?.addEventListener("change", async ({ target }) => {
    const picker = /** @type {HTMLInputElement} */ (target);
    const [file] = picker.files ?? [];
    if (!file) return;
    const fileBase64 = file.size > Number(picker.dataset.limit) ? "" : await readBase64(file);
    picker.value = ""; // so that choosing the same file again fires a change event
    submitInput({ fileName: file.name, fileSize: `${file.size}`, fileBase64 });
  });

  return {
    getClientContext() {
      const pastedText = pendingText.read(), file = pendingFiles.get(log);
      return { ...pastedText !== undefined && { pastedText }, ...file, revision: `${revision}` };
    },
    optimistic: {
      "classroom.code_input": ({ update }) => ({
        openingFile: pendingFiles.has(log) && update?.revision !== `${revision}`,
      }),
    },
    widgets: {
      room: renderRoom,
      chart: renderChart,
      storeDrafts: (_, update) =>
        queueMicrotask(() => {
          if (update.revision !== `${revision}`) return;
          const hasNewFile = update.fileAccepted && pendingFiles.delete(log);
          if (pendingText.read() === undefined && !hasNewFile) return;
          pendingText.write();
          for (const [name, text] of Object.entries(update.drafts)) page.setControl(name, text);
        }),
      studentName(element, { control, importedName }) {
        const input = /** @type {HTMLInputElement} */ (element);
        if (input === document.activeElement && input.name === control) return;
        Object.assign(input, { name: control, value: log.getDraft(control) || importedName });
      },
    },
    actions: {
      print: () => print(),
      selectClass(className) {
        selectClass(page, className);
        showPendingText();
        submitInput();
      },
    },
  };
}
