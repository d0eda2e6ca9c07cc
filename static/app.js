// The entry point and router. Navigation replaces the page within one document, so one worker
// serves the whole session. On a hosted site each page has its own URL. The single-file and SCORM
// formats embed all pages, and select one by the URL's fragment.

import { enableOfflineSupport, reloadIfRedeployed } from "./offline.js";
import * as pageScripts from "./pages/index.js";
import { importLibrary, loadAsset } from "./shim/assets.js";
import { reportHeightToHost } from "./shim/host.js";
import { getPreferredLanguage, getString, saveLanguage } from "./shim/language.js";
import { Page } from "./shim/page.js";
import { Session } from "./shim/session.js";
import { settings, site } from "./shim/site.js";
import { enableStateExport, enableStateImport } from "./state-transfer.js";

const html = document.documentElement;
const container = /** @type {HTMLElement} */ (document.getElementById("page"));
const isHosted = site.format === "site";
let hasSwitchedLanguage = false;

/** Each page's unmodified markup, by "LANGUAGE-NAME". @type {Map<string, Element>} */
const markupCache = new Map();

/** Returns the page's name. @param {Element} element A page's root, or a template that holds it. */
function cacheMarkup(element) {
  const root = element instanceof HTMLTemplateElement ? element.content.children[0] : element;
  const name = root.getAttribute("data-name") ?? "";
  markupCache.set(`${root.getAttribute("lang")}-${name}`, document.importNode(root, true));
  return name;
}

const embeddedNames = [...container.children, ...document.querySelectorAll("template[data-page]")]
  .map(cacheMarkup);
const initialName = embeddedNames.find((name) => name === settings.start.toLowerCase()) ??
  embeddedNames[0];
/** The page that is mounted, or is being fetched to be mounted. */
let currentPageName = initialName;

/** @param {string} page */
const storeHistoryState = (page) =>
  history.replaceState({ page, href: location.href.split("#")[0] }, "");

/** Returns the name of the page that the current history entry selects. @returns {string} */
function getRoute() {
  const name = isHosted ? history.state?.page : location.hash.slice(1).split("&")[0];
  return name && (isHosted || embeddedNames.includes(name)) ? name : initialName;
}

/** Returns whether the markup is now cached. @param {string} name @param {string} language */
async function fetchMarkup(name, language) {
  if (markupCache.has(`${language}-${name}`)) return true;
  const innerHTML = await loadAsset(`${language}-${name}`).then((blob) => blob.text(), () => "");
  if (innerHTML) cacheMarkup(Object.assign(document.createElement("template"), { innerHTML }));
  return Boolean(innerHTML);
}

/** @param {string} name @param {Element} [existingRoot] The page's markup, if already in the DOM. */
function mountPage(name, language = html.lang, existingRoot = undefined) {
  /** @type {HTMLElement} */
  const root = Object(existingRoot ?? markupCache.get(`${language}-${name}`)?.cloneNode(true));
  if (!existingRoot) container.replaceChildren(root);
  Object.assign(html, { lang: language, dir: root.dir });
  document.title = getString("title");
  session.setPage(new Page(root, session, Object(pageScripts)[name]));
}

/** @param {boolean} scrollToTop */
async function showRoute(scrollToTop) {
  const name = currentPageName = getRoute(), language = html.lang;
  session.preparePage(name);
  // A cached page is mounted synchronously, before the browser restores the scroll position.
  const isAvailable = markupCache.has(`${language}-${name}`) || await fetchMarkup(name, language);
  if (name !== getRoute() || language !== html.lang) return;
  if (!isAvailable) return location.replace(history.state.href); // there may be a newer build
  if (hasSwitchedLanguage) saveLanguage(language); // earlier history entries have the old language
  mountPage(name, language);
  if (scrollToTop) container.scrollIntoView();
  Object.assign(container.querySelector("h1") ?? container, { tabIndex: -1 })
    .focus({ preventScroll: true });
}

/** @param {string} language */
async function switchLanguage(language) {
  const name = getRoute(), isAvailable = await fetchMarkup(name, language);
  if (name !== getRoute()) return;
  if (isAvailable) {
    saveLanguage(language);
    hasSwitchedLanguage = true;
    mountPage(name, language);
    Object(container.querySelector("[popovertarget=languages]")).focus();
  } else {
    container.querySelector("[data-language-error]")?.removeAttribute("hidden");
    reloadIfRedeployed(session.log);
  }
}

// The stylesheet hides the document until a page is mounted, so the wrong language never shows.
const preferredLanguage = getPreferredLanguage();
const translation = preferredLanguage !== html.lang && fetchMarkup(initialName, preferredLanguage);
const session = new Session(() => mountPage(getRoute()));
if (isHosted) storeHistoryState(initialName);
if (!translation) mountPage(getRoute(), html.lang, container.children[0]);
Promise.resolve(translation).then((isAvailable) => {
  if (!session.page) mountPage(initialName, isAvailable ? preferredLanguage : html.lang);
  enableStateImport(session);
});
if (!("popover" in container)) importLibrary("popover");
reportHeightToHost(container);
if (isHosted) enableOfflineSupport(container, session);
enableStateExport(container, session);

addEventListener("popstate", () => {
  // A fragment navigation, such as a pasted work link, adds an entry with no state for the same page.
  if (isHosted && !history.state) storeHistoryState(currentPageName);
  if (getRoute() !== session.page?.name) showRoute(!isHosted);
});
container.addEventListener("click", (event) => {
  const target = /** @type {Element} */ (event.target), link = target.closest("a[data-page]");
  const language = target.closest("#languages button[lang]")?.getAttribute("lang");
  if (language) switchLanguage(language);
  const hasModifier = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (!(link instanceof HTMLAnchorElement) || hasModifier || !isHosted) return;
  event.preventDefault();
  const { dataset: { page }, href } = link;
  // A sandboxed frame may not change its URL.
  if (page !== getRoute()) history.pushState({ page, href }, "", origin === "null" ? null : href);
  showRoute(true);
});
