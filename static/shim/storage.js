// The log in local storage: one key per event, so that two tabs never overwrite each other.
//
// Each copy of the site on an origin writes under its own scope. Legacy keys do not say which copy
// wrote them, so every copy inherits them and treats them as read-only.

import { LARGE_TEXT_LENGTH } from "./log.js";
import { addLogName } from "./migrations.js";
import { settings, site } from "./site.js";
import { formatKey, getLegacyRoomKeys, getRoomKey, parseKey, SCOPE_KEY } from "./storage-keys.js";

/** @typedef {import("./storage-keys.js").EventKey} EventKey */

/** Whether a draft is part of a teacher's class list. @param {Record<string, any>} event */
export const isClassDraft = ({ name = "" }) => /^(codes$|class-)/.test(name);

/** The random suffix that identifies the tab that created an event. @param {EventKey} entry */
const getTabId = ({ eventId }) => eventId.split("-")[1];

const listKeys = () => Object.keys(localStorage).sort().flatMap((key) => parseKey(key) ?? []);

/**
 * The id of this copy's current user (`pupil`), and the tabs whose legacy events it inherits. The
 * first write stores the record, so later changes in a copy with an older build are not inherited.
 * @returns {{ pupil: string, legacyTabIds: string[] }}
 */
function readScopeRecord() {
  try {
    const { pupil, legacyTabIds } = JSON.parse(localStorage.getItem(SCOPE_KEY) ?? "");
    return { pupil, legacyTabIds: [...legacyTabIds] };
  } catch {
    return {
      pupil: localStorage.getItem("rater:pupil") ?? "",
      legacyTabIds: [...new Set(listKeys().filter(({ isLegacy }) => isLegacy).map(getTabId))],
    };
  }
}

/** @param {{ pupil?: string }} changes */
function writeScopeRecord(changes = {}) {
  localStorage.setItem(SCOPE_KEY, JSON.stringify({ ...readScopeRecord(), ...changes }));
}

/** The keys of this copy's events and of those that it inherits, newest format first. */
function listVisibleKeys() {
  const legacyTabIds = new Set(readScopeRecord().legacyTabIds);
  return listKeys().filter((entry) => !entry.isLegacy || legacyTabIds.has(getTabId(entry)));
}

/** @param {EventKey} entry */
const readItem = ({ key }) => localStorage.getItem(key) ?? "";

/** Returns an empty object for a value that is not JSON. @param {EventKey} entry */
function readEvent(entry) {
  try {
    return Object(JSON.parse(readItem(entry)));
  } catch {
    return {};
  }
}

/** The keys of one user's log for a room and an id. @param {string} userId @param {Record<string, string>} logSettings */
function locateLog(userId, logSettings) {
  const room = getRoomKey(logSettings.room), legacyRooms = getLegacyRoomKeys(logSettings.room);
  const embedId = encodeURIComponent(logSettings.id);
  return {
    /** @param {string} eventId */
    getKey: (eventId) => formatKey({ userId, room, embedId, eventId }),
    listEntries: () =>
      listVisibleKeys().filter((entry) =>
        entry.userId === userId && entry.embedId === embedId &&
        (entry.isLegacy ? legacyRooms.includes(entry.room) : entry.room === room)
      ),
  };
}

/** Stores `text` and deletes `replacedKeys`, or throws and changes nothing. @param {string} key @param {string} text @param {string[]} replacedKeys */
function replaceItems(key, text, replacedKeys) {
  const previousValues = replacedKeys.map((replacedKey) => localStorage.getItem(replacedKey));
  for (const replacedKey of replacedKeys) localStorage.removeItem(replacedKey);
  try {
    // A large value is stored only if enough quota remains for later events.
    if (text.length > LARGE_TEXT_LENGTH) {
      localStorage.setItem(key, text + " ".repeat(LARGE_TEXT_LENGTH));
    }
    localStorage.setItem(key, text);
  } catch (error) {
    previousValues.forEach((value, index) =>
      value && localStorage.setItem(replacedKeys[index], value)
    );
    throw error;
  }
}

/** @param {string} userId @returns {import("./log.js").Store} */
export function createLocalStore(userId) {
  const ownLog = locateLog(userId, settings), defaultLog = locateLog(userId, site.defaults);
  /** The class list is in the default log, unless an older build stored one in this log. */
  let classLog = ownLog;

  function listEntries() {
    const entries = ownLog.listEntries();
    if (ownLog.getKey("") === defaultLog.getKey("")) return entries;
    const hasOwnClassList = entries.map(readEvent)
      .some(({ name, text }) => text && /^(codes$|class-codes-)/.test(name));
    classLog = hasOwnClassList ? ownLog : defaultLog;
    return hasOwnClassList ? entries : [
      ...entries.filter((entry) => !isClassDraft(readEvent(entry))),
      ...defaultLog.listEntries().filter((entry) => isClassDraft(readEvent(entry))),
    ];
  }

  /**
   * Version 2 stored an opened options file whole, with columns that may be private. Its first
   * replacement is the reduced table, which overwrites the legacy value for every copy.
   * @param {import("./log.js").LogEvent} draft
   */
  function reduceLegacyFile({ name, text }) {
    const versions = ownLog.listEntries().filter((entry) => readEvent(entry).name === name);
    for (const entry of versions.every(({ isLegacy }) => isLegacy) ? versions : []) {
      localStorage.setItem(entry.key, JSON.stringify({ ...readEvent(entry), text }));
    }
  }

  return {
    read: () => listEntries().map((entry) => addLogName(readItem(entry), entry.logName)),
    write(event, _, replacedIds) {
      const { getKey } = isClassDraft(event) ? classLog : ownLog;
      if (!localStorage.getItem(SCOPE_KEY)) writeScopeRecord();
      if (event.name?.startsWith("own-file:")) reduceLegacyFile(event);
      replaceItems(getKey(event.id), JSON.stringify(event), replacedIds.map(getKey));
    },
    deleteInvalid(isValid) {
      for (const entry of listEntries()) {
        if (!isValid(readItem(entry))) localStorage.removeItem(entry.key);
      }
    },
  };
}

export function readUserId() {
  try {
    return readScopeRecord().pupil;
  } catch {
    return "";
  }
}

/** @param {string} userId */
export function writeUserId(userId) {
  try {
    writeScopeRecord({ pupil: userId });
  } catch { /* the log reports storage errors */ }
}

/** Returns the other users with events for this `id` setting, most recent first. @param {string} currentUserId */
export function listOtherUsers(currentUserId) {
  try {
    const entries = listVisibleKeys()
      .filter(({ embedId }) => embedId === encodeURIComponent(settings.id))
      .sort((a, b) => a.eventId < b.eventId ? -1 : 1);
    const times = new Map(entries.map(({ userId, eventId }) => [userId, parseInt(eventId, 36)]));
    times.delete(currentUserId);
    return [...times].sort((a, b) => b[1] - a[1]).map(([userId, time]) => ({
      userId,
      lastUsed: new Date(time).toLocaleString(document.documentElement.lang),
    }));
  } catch {
    return [];
  }
}
