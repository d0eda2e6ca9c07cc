// Registers the service worker for offline use, and reloads the page after a new deployment.

import { buildWorkLink } from "./state-transfer.js";
import { readJson, site } from "./shim/site.js";

const REGISTER_DELAY_MS = 1500; // precaching must not compete with the first result

/** A deployment deletes the running build's assets, so only a reload can recover. @param {import("./shim/log.js").Log} log */
export async function reloadIfRedeployed(log) {
  const text = await fetch(location.href, { cache: "reload" })
    .then((response) => response.text()).catch(() => "");
  const deployedSite = readJson("#site", new DOMParser().parseFromString(text, "text/html"));
  if (!deployedSite || JSON.stringify(deployedSite) === JSON.stringify(site)) return;
  // Unsaved events survive the reload in the URL.
  if (log.storageError) {
    history.replaceState(null, "", await buildWorkLink(location.href, log.events));
  }
  location.reload();
}

/**
 * Makes an installed app open this page with these settings. The service worker adds `start_url`
 * to the manifest, because the documented CSP forbids a manifest in a data: or blob: URL.
 */
function updateManifestLink() {
  const isControlled = origin !== "null" && navigator.serviceWorker?.controller;
  const query = isControlled ? `?start_url=${encodeURIComponent(location.href.split("#")[0])}` : "";
  document.querySelector("[rel=manifest]")
    ?.setAttribute("href", `manifest-${document.documentElement.lang}.json${query}`);
}

/** @param {string} language */
async function registerServiceWorker(language) {
  const registration = await navigator.serviceWorker.register(`sw.js?${language}`);
  if (!registration.installing) registration.active?.postMessage("fill-cache");
}

/** @param {HTMLElement} container @param {import("./shim/session.js").Session} session */
export function enableOfflineSupport(container, session) {
  const html = document.documentElement;
  // Skip the automatic reload if this navigation was a reload, to prevent a loop.
  const isReload = Object(performance.getEntriesByType("navigation")[0]).type === "reload";
  const hasChanged = (/** @type {MutationRecord} */ { attributeName, oldValue }) =>
    oldValue !== html.getAttribute(`${attributeName}`);
  new MutationObserver((mutations) => {
    if (!mutations.some(hasChanged)) return;
    updateManifestLink();
    if (html.dataset.state === "failed" && !isReload) reloadIfRedeployed(session.log);
    if (html.dataset.state !== "ready" || origin === "null") return;
    setTimeout(() => registerServiceWorker(html.lang).catch(() => {}), REGISTER_DELAY_MS);
  }).observe(html, {
    attributeFilter: ["data-state", "data-current-page", "lang"],
    attributeOldValue: true,
  });
  if (origin !== "null") {
    navigator.serviceWorker?.addEventListener("controllerchange", updateManifestLink);
  }
  container.addEventListener("click", ({ target }) => {
    if (Object(target).closest("[data-action=retry]")) reloadIfRedeployed(session.log);
  });
}
