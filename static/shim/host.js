// Embedding: the settings for a page's appearance, and the messages to a parent frame.

import { settings, site } from "./site.js";

const isFramed = parent !== self;

/** Applies the settings that must not wait for Python. @param {HTMLElement} root */
export function applyEmbedSettings(root) {
  document.getElementById("scriptless")?.remove();
  const theme = settings.theme.toLowerCase(), currentPage = root.dataset.name;
  Object.assign(document.documentElement.dataset, { theme, currentPage, framed: isFramed });
  const hiddenNames = settings.hide.toLowerCase().split(/[\s,]+/);
  for (const panel of root.querySelectorAll("[data-panel]")) {
    const names = panel.getAttribute("data-panel")?.split(" ") ?? [];
    panel.classList.toggle("hidden-panel", names.every((name) => hiddenNames.includes(name)));
  }
  for (const link of site.format === "site" ? root.querySelectorAll("a[data-page]") : []) {
    /** @type {HTMLAnchorElement} */ (link).search = location.search;
  }
}

/** @param {HTMLElement} container */
export function reportHeightToHost(container) {
  if (!isFramed) return;
  // The centre of a full-height frame may be off screen, so dialogs open near the clicked element.
  container.addEventListener("click", ({ target }) => {
    container.style.setProperty("--anchor-top", `${Object(target).getBoundingClientRect().top}px`);
  });
  new ResizeObserver(() => {
    const height = Math.ceil(container.getBoundingClientRect().height);
    parent.postMessage({ rater: "height", height }, "*");
    parent.postMessage({ subject: "lti.frameResize", height }, "*"); // the Canvas LMS's format
  }).observe(container);
}

/** The last content of each type of message, to skip duplicates. @type {Map<string, string>} */
const lastContents = new Map();

/**
 * Posts "ready" to any origin, and the other messages only to the `origin` setting.
 * @param {import("./protocol.d.ts").Effects} effects @param {string} userId
 */
export function notifyHost({ origin, messages, complete }, userId) {
  const fieldsByType = { ready: {}, ...origin && { ...messages, complete: complete && {} } };
  for (const [type, fields] of isFramed ? Object.entries(fieldsByType) : []) {
    const isReady = type === "ready", content = JSON.stringify([fields, isReady || userId]);
    if (fields && lastContents.get(type) !== content) {
      parent.postMessage({ rater: type, id: settings.id, ...fields }, isReady ? "*" : origin);
    }
    lastContents.set(type, content);
  }
}
