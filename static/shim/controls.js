// Synchronises named controls, and <details> panels that have an id, with drafts in the log.

import { formatNumber } from "./language.js";

/** @typedef {import("./log.js").Log} Log */

/** @param {HTMLElement} root */
function updateSliderOutputs(root) {
  for (const output of root.querySelectorAll("output[data-slider]")) {
    const { step, valueAsNumber } = Object(
      root.querySelector(`#${output.getAttribute("data-slider")}`),
    );
    const minimumFractionDigits = step.split(".")[1]?.length;
    output.textContent = formatNumber(valueAsNumber, { minimumFractionDigits });
  }
}

/** @param {HTMLElement} root @param {Log} log @param {() => void} onToggle */
export function recordControls(root, log, onToggle) {
  root.addEventListener("input", ({ target }) => {
    const { name, type, value, checked } = Object(target);
    updateSliderOutputs(root);
    for (const input of type === "text" ? root.querySelectorAll("input") : []) {
      if (name && input.name === name && input !== target) input.value = value;
    }
    if (name) log.setDraft(name, type === "checkbox" ? String(checked) : value);
  });
  root.addEventListener("toggle", ({ target }) => {
    const { id, open } = Object(target);
    if (id && open !== undefined) log.setDraft(`open-${id}`, String(open));
    onToggle();
  }, true);
}

/** @param {HTMLElement} root @param {Log} log */
export function restoreControls(root, log) {
  const drafts = new Map(log.events.map(({ name, text }) => [name, text]));
  for (const element of root.querySelectorAll(":is(input, select, textarea)[name], details[id]")) {
    const control = Object(element), isPanel = element.matches("details");
    control.autocomplete = "off"; // prevents Back from restoring the previous user's input
    const text = drafts.get(isPanel ? `open-${element.id}` : control.name);
    if (typeof text !== "string") continue;
    if (isPanel) control.open = text === "true";
    else if (control.type === "checkbox") control.checked = text === "true";
    else if (control.type === "radio") control.checked = text === control.value;
    else if (control.value !== text) {
      control.value = text;
      element.dispatchEvent(new Event("change")); // notifies a code editor that replaces the field
    }
  }
  updateSliderOutputs(root);
}
