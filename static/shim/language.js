// Language selection, and the few strings and numbers that are not formatted by Python.

import { settings, site } from "./site.js";

const STORAGE_KEY = "rater-language";
const html = document.documentElement;

function readSavedLanguage() {
  try {
    return localStorage.getItem(STORAGE_KEY) ?? "";
  } catch {
    return "";
  }
}

/** Matches the `lang` setting, the saved choice, then the browser's languages. Ignores regions. */
export function getPreferredLanguage() {
  const getPrimaryTag = (/** @type {string} */ code) => code.toLowerCase().split(/[-_]/)[0];
  return [settings.lang, readSavedLanguage(), ...navigator.languages].map(getPrimaryTag)
    .map((tag) => site.languages.find((code) => getPrimaryTag(code) === tag))
    .find(Boolean) ?? html.lang;
}

/** Saves the user's choice in the URL and in local storage. @param {string} code */
export function saveLanguage(code) {
  settings.lang = code;
  try {
    const url = new URL(location.href);
    url.searchParams.set("lang", code);
    history.replaceState({ ...history.state, href: url.href.split("#")[0] }, "", url);
    if (!url.searchParams.has("preview")) localStorage.setItem(STORAGE_KEY, code);
  } catch { /* a sandboxed frame permits neither */ }
}

/** Returns a translated string that a template provides for scripts. @param {string} name */
export const getString = (name) =>
  document.querySelector(`[data-string="${name}"]`)?.textContent ?? "";

/** Matches the format of rater.locales. @param {number} value @param {Intl.NumberFormatOptions} options */
export const formatNumber = (value, options = {}) =>
  value.toLocaleString(`${html.lang}-u-nu-latn`, options).replace("-", "−");
