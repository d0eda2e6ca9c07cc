// The data that the build embeds in the document, and the settings from the URL.

/**
 * @typedef {object} Site
 * @property {Record<string, { url: string, size: number }>} assets
 * @property {"site" | "single" | "scorm"} format
 * @property {string[]} languages
 * @property {Record<string, string[]>} rooms The rows of each built-in room.
 * @property {Record<string, string>} defaults
 * @property {Record<string, string>} [preset] Overrides `defaults` in a download from the Teach page.
 */

/** @param {string} selector @param {ParentNode} root @returns {any} */
export const readJson = (selector, root = document) =>
  JSON.parse(root.querySelector(selector)?.textContent ?? "null");

/** @type {Site} */
export const site = readJson("#site");
const query = new URLSearchParams(location.search);

/** Each setting as text. Python validates them. */
export const settings = Object.fromEntries(
  Object.entries({ ...site.defaults, ...site.preset })
    .map(([name, value]) => [name, (query.get(name) ?? value).trim()]),
);

/** Returns the views that were prerendered for the current settings, if any. @param {Element} root */
export function readPrerenderedViews(root) {
  /** @type {{ content: object, views: Record<string, any> }[]} */
  const variants = readJson("[data-prerendered]", root);
  return variants.find(({ content }) =>
    Object.entries(content).every(([name, value]) => settings[name] === value)
  )?.views ?? {};
}

/**
 * Selects a message in templates/notices.html.
 * @typedef {"missing" | "offline" | "damaged" | "stalled" | "wasm" | "browser" | "file" | "start"
 *   | "stopped" | "setting"} ErrorKind
 */

export class AppError extends Error {
  /** @param {ErrorKind} kind */
  constructor(kind, detail = "") {
    super(detail);
    this.kind = kind;
  }
}
