// The format of local-storage keys, and the parts of a key that the URL determines.
//
//   version 3   rater-3:SCOPE:FILE:USER:ROOM:ID:EVENT
//   version 2   rater:2.FILE.USER:ROOM:ID:EVENT
//   version 1   rater:LOG:ROOM:ID:EVENT

import { site } from "./site.js";

/**
 * @typedef {object} EventKey
 * @property {string} key
 * @property {boolean} isLegacy True for versions 1 and 2, which have no scope.
 * @property {string} userId
 * @property {string} room
 * @property {string} embedId The `id` setting, percent-encoded.
 * @property {string} eventId
 * @property {string | null} logName The page that a version 1 event belongs to.
 */

/** @param {string} text */
const hashText = (text) =>
  `${
    [...text].reduce((hash, character) => Math.imul(hash, 31) + character.charCodeAt(0) >>> 0, 0)
  }`;

/** A site's directory, or a single file's path. Empty on a disk, where files get moved and renamed. */
function getScope() {
  if (!location.protocol.startsWith("http")) return "";
  return location.pathname
    .replace(site.format === "single" ? /(\/index)?\.html?$|\/$/ : /[^/]*$/, "")
    // Moodle increments this path segment whenever a teacher saves the resource's settings.
    .replace(/(\/mod_resource\/content)\/\d+/, "$1")
    .replaceAll(":", "%3A");
}

/** The key of this copy's own record, and the prefix of its event keys. */
export const SCOPE_KEY = `rater-3:${getScope()}`;

const { seed, questions, answers } = site.defaults;
const FILE = site.format === "single" ? hashText(`${[seed, questions, answers]}`) : "";

/** @param {Pick<EventKey, "userId" | "room" | "embedId" | "eventId">} parts */
export const formatKey = ({ userId, room, embedId, eventId }) =>
  [SCOPE_KEY, FILE, userId, room, embedId, eventId].join(":");

/** Returns undefined unless `key` holds an event that this copy may read. @param {string} key @returns {EventKey | undefined} */
export function parseKey(key) {
  const parts = key.split(":"), [room, embedId, eventId] = parts.slice(-3);
  const common = { key, room, embedId, eventId };
  if (key.startsWith(`${SCOPE_KEY}:${FILE}:`)) {
    return { ...common, isLegacy: false, userId: parts[3], logName: null };
  }
  if (parts[0] !== "rater" || parts.length !== 5) return;
  const [, file = FILE, userId = ""] = parts[1].split(".");
  if (file === FILE) return { ...common, isLegacy: true, userId, logName: parts[1] };
}

/** Normalises a `room` setting as rater/state/room_format.py does. @param {string} text */
function parseRows(text) {
  return site.rooms[text.toLowerCase() || "lesson"] ??
    text.replaceAll("…", "...").toUpperCase().replaceAll("X", "#").split(/[-/\r\n]/)
      .map((row) => row.trim()).filter(Boolean);
}

/** The ROOM part of a version 3 key, equal for every spelling of a room. @param {string} text */
export function getRoomKey(text) {
  const rows = parseRows(text).join("-");
  const builtIn = Object.entries(site.rooms).find(([, other]) => other.join("-") === rows);
  return builtIn?.[0] ?? hashText(rows);
}

/**
 * The ROOM parts that versions 1 and 2 may have used. They hashed the setting as it was spelled,
 * so this covers `text` itself and each consistent choice of separator, wall and letter case.
 * @param {string} text
 */
export function getLegacyRoomKeys(text) {
  const rows = parseRows(text);
  const spellings = ["-", "/", "\n", "\r\n"].map((separator) => rows.join(separator))
    .flatMap((spelling) => [spelling, spelling.toLowerCase()])
    .flatMap((spelling) => [..."#xX"].map((wall) => spelling.replaceAll("#", wall)));
  return [
    ...[text, ...spellings].map(hashText),
    ...Object.keys(site.rooms).filter((name) => name === getRoomKey(text)),
  ];
}
