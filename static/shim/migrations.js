// What the browser must know about version 1 events. rater/state/migrations.py converts them.

/** @typedef {import("./log.js").LogEvent} LogEvent */

/** Version 1 had one log per page, and its migration needs that log's name. @param {string} json @param {string | null} logName */
export function addLogName(json, logName) {
  try {
    const event = JSON.parse(json);
    return logName && event.v === 1 ? JSON.stringify({ ...event, log: logName }) : json;
  } catch {
    return json; // the log reports it as corrupt
  }
}

/** Drafts have not changed since version 1. @param {LogEvent} event */
export const needsMigration = ({ v, type }) => v === 1 && type !== "draft";

/** A version 1 snapshot of an opened file is a JSON array of all its cells. @param {LogEvent} event */
export const isWholeFileSnapshot = ({ name, text }) =>
  name?.startsWith("own-file:") && text?.startsWith("[");
