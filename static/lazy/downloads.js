// Builds the single file and the SCORM package in the browser, from the site's own assets.
// A shell (see site/formats.py) is a format's HTML without assets or the teacher's settings.

import { strToU8, zipSync } from "fflate";

/** @typedef {{ single: string, scorm: Record<string, string> }} Shells */

/** @param {string} html */
const parseHtml = (html) => new DOMParser().parseFromString(html, "text/html").documentElement;
/** @param {Element} root */
const serializeHtml = (root) => `<!doctype html>\n${root.outerHTML}`;

/** Writes `preset` into the site config in `root`. Returns its assets. @param {Element} root @param {string} preset */
function applyPreset(root, preset) {
  const configScript = /** @type {Element} */ (root.querySelector("#site"));
  const site = { ...JSON.parse(configScript.textContent ?? ""), preset: JSON.parse(preset) };
  configScript.textContent = JSON.stringify(site).replaceAll("<", "\\u003c");
  return /** @type {{ url: string, size: number }[]} */ (Object.values(site.assets));
}

/** @param {{ url: string, size: number }} asset */
async function fetchAsset({ url, size }) {
  const file = await (await fetch(url, { cache: "no-cache" })).blob();
  if (file.size !== size) throw new Error(`${url}: ${file.size} of ${size} bytes`);
  return file;
}

/** @param {Blob} file @returns {Promise<string>} */
const encodeBase64 = (file) =>
  new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onerror: reject });
    reader.onload = () => resolve(String(reader.result).split(";base64,")[1]);
    reader.readAsDataURL(file);
  });

/** Without `shells`, clones the current document, which is a single file. @param {string} preset @param {Shells} [shells] */
async function buildSingleFile(preset, shells) {
  const root = shells
    ? parseHtml(shells.single)
    : /** @type {Element} */ (document.documentElement.cloneNode(true));
  root.querySelector("#page")?.replaceChildren();
  await Promise.all(
    applyPreset(root, preset).map(async (asset) => {
      const assetScript = root.querySelector(`script[id="${asset.url}"]:empty`);
      assetScript?.append(await encodeBase64(await fetchAsset(asset)));
    }),
  );
  return new File([serializeHtml(root)], "rater.html");
}

/** @param {string} preset @param {Shells} shells */
async function buildScormPackage(preset, shells) {
  const root = parseHtml(shells.scorm["index.html"]), assets = applyPreset(root, preset);
  const texts = Object.entries({ ...shells.scorm, "index.html": serializeHtml(root) });
  const files = Object.fromEntries(texts.map(([name, text]) => [name, strToU8(text)]));
  await Promise.all(assets.map(async (asset) => {
    files[asset.url] = new Uint8Array(await (await fetchAsset(asset)).arrayBuffer());
  }));
  return new File([Object(zipSync(files))], "rater-scorm.zip");
}

export const BUILDERS = { single: buildSingleFile, scorm: buildScormPackage };
