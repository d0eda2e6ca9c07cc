// The format of cmi.suspend_data. Version 3 is "3:" followed by deflated JSON in base 64.
// Versions 1 and 2 are JSON events separated by "|".

import { deflateSync, inflateSync, strFromU8, strToU8 } from "fflate";
import { sortById } from "./log.js";

/** @typedef {import("./log.js").LogEvent} LogEvent */

const PREFIX = "3:";
const TIMESTAMP_LENGTH = 9; // an event id starts with its timestamp in base 36

/** Timestamps do not compress, so they are stored separately, as deltas. @param {LogEvent[]} events */
export function encodeRecord(events) {
  const timestamps = events.map(({ id }) => parseInt(id.slice(0, TIMESTAMP_LENGTH), 36));
  const deltas = timestamps.map((timestamp, index) => timestamp - (timestamps[index - 1] ?? 0));
  const bodies = events.map((event) => ({ ...event, id: event.id.slice(TIMESTAMP_LENGTH) }));
  const bytes = deflateSync(strToU8(JSON.stringify([deltas, bodies])));
  return PREFIX + btoa(strFromU8(bytes, true));
}

/**
 * Return each event as JSON. A damaged record is returned as it is, for the log to report.
 * @param {string} record @returns {string[]}
 */
export function decodeRecord(record) {
  if (!record.startsWith(PREFIX)) return record.split("|").filter(Boolean);
  try {
    const bytes = strToU8(atob(record.slice(PREFIX.length)), true);
    const [deltas, bodies] = JSON.parse(strFromU8(inflateSync(bytes)));
    let timestamp = 0;
    return bodies.map((/** @type {LogEvent} */ body, /** @type {number} */ index) => {
      timestamp += deltas[index];
      const id = timestamp.toString(36).padStart(TIMESTAMP_LENGTH, "0") + body.id;
      return JSON.stringify({ ...body, id });
    });
  } catch {
    return [record];
  }
}

/**
 * Apply to `record` the changes in `events` that fit in `maxLength` characters, smallest first.
 * A stream or draft whose change does not fit keeps its stored events.
 * @param {string} record @param {LogEvent[]} events @param {number} maxLength
 */
export function mergeWithinLimit(record, events, maxLength) {
  /** @param {LogEvent} event */
  const getGroupKey = ({ name, on }) => name === undefined ? `stream:${on}` : `draft:${name}`;
  /** @type {LogEvent[]} */
  let storedEvents = decodeRecord(record).map((text) => JSON.parse(text));
  /** @param {LogEvent[]} list @param {string} key */
  const selectGroup = (list, key) => list.filter((event) => getGroupKey(event) === key);
  const changes = [...new Set([...storedEvents, ...events].map(getGroupKey))]
    .map((key) => ({ key, json: JSON.stringify(selectGroup(events, key)) }))
    .filter(({ key, json }) => json !== JSON.stringify(selectGroup(storedEvents, key)))
    .sort((a, b) => a.json.length - b.json.length);
  for (const { key } of changes) {
    const otherEvents = storedEvents.filter((event) => getGroupKey(event) !== key);
    const mergedEvents = sortById([...otherEvents, ...selectGroup(events, key)]);
    const candidate = encodeRecord(mergedEvents);
    if (candidate.length <= maxLength) [record, storedEvents] = [candidate, mergedEvents];
  }
  return record;
}
