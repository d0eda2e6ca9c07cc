// The service worker, which caches the learner's pages and their assets for offline use.
// The build prepends `self.LISTS`. The query string of this script's URL is the language to cache.

const NETWORK_TIMEOUT_MS = 4000; // after this, a page is served from the cache

/** @type {any} */
const worker = self;
/**
 * @type {{ pages: string[], shared: object, languages: Record<string, object>, assets: string[],
 *   script: string }} `shared` and each language map asset URLs to sizes.
 */
const { pages, shared, languages, assets, script } = worker.LISTS;
const sizes = Object.assign({}, shared, ...Object.values(languages));
const baseUrl = new URL(".", location.href).href;
const openCache = () => caches.open(`rater ${baseUrl}`);

/** Validates the response first, because a network filter may return its own page. @param {string} name */
async function cacheFile(name) {
  const cache = await openCache(), isPage = pages.includes(name);
  const response = await fetch(name, { cache: isPage ? "no-cache" : "default" });
  const body = await response.blob();
  const isValid = isPage ? (await body.text()).includes(script) : body.size === sizes[name];
  if (!response.ok || !isValid) throw new Error(`${name} does not match this build`);
  await cache.put(name, new Response(body, { headers: { "Content-Type": body.type } }));
}

/** Caches the missing files. Pages come last, so that none refers to a missing file. @param {boolean} refreshPages */
async function fillCache(refreshPages) {
  const files = { ...shared, ...languages[location.search.slice(1)] };
  for (const name of [...Object.keys(files), ...pages]) {
    const isStale = refreshPages && pages.includes(name);
    if (isStale || !await (await openCache()).match(name)) await cacheFile(name);
  }
}

async function handleInstall() {
  await fillCache(true);
  await worker.skipWaiting();
}

async function handleActivate() {
  const cache = await openCache(), currentNames = [...pages, ...assets];
  for (const { url } of await cache.keys()) {
    if (!currentNames.includes(url.slice(baseUrl.length).split("?")[0])) await cache.delete(url);
  }
  await worker.clients.claim();
}

/** Cache-first for assets. Network-first for pages, so that a new deployment shows. @param {Request} request @param {string} name */
async function getResponse(request, name) {
  const cached = await (await openCache()).match(name);
  if (!cached) return fetch(request);
  if (!pages.includes(name)) return cached;
  const timeout = new Promise((resolve) => setTimeout(resolve, NETWORK_TIMEOUT_MS, cached));
  const fetched = fetch(request).then(
    (response) => response.status < 500 ? response : cached,
    () => cached,
  );
  return Promise.race([fetched, timeout]);
}

/** @param {string} name The manifest's file name. @param {string} startUrl */
async function buildManifest(name, startUrl) {
  const manifest = await (await fetch(name)).json();
  return new Response(JSON.stringify({ ...manifest, start_url: startUrl }));
}

worker.oninstall = (/** @type {any} */ event) => event.waitUntil(handleInstall());
worker.onactivate = (/** @type {any} */ event) => event.waitUntil(handleActivate());
// Any app on the origin can delete the cache, so each page load asks for it to be refilled.
worker.onmessage = (/** @type {any} */ event) => event.waitUntil(fillCache(false).catch(() => {}));
worker.onfetch = (/** @type {any} */ event) => {
  const { url, method } = event.request,
    name = url.slice(baseUrl.length).split(/[?#]/)[0] || "index.html";
  const isOwnFile = url.startsWith(baseUrl) && (pages.includes(name) || name in sizes);
  if (isOwnFile && method === "GET") event.respondWith(getResponse(event.request, name));
  const startUrl = event.request.destination === "manifest" &&
    new URL(url).searchParams.get("start_url");
  if (startUrl) event.respondWith(buildManifest(name, startUrl));
};
