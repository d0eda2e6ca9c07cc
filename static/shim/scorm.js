// Stores the log in a SCORM 1.2 LMS, and reports the grade and the interactions that Python computes.
// This is a separate bundle, which only the SCORM package loads, before app.js.

import { sortById } from "./log.js";
import { addLogName } from "./migrations.js";
import { fitToPlayer } from "./scorm-player.js";
import { decodeRecord, encodeRecord, mergeWithinLimit } from "./scorm-record.js";
import { ScormSession } from "./scorm-session.js";

const MAX_RECORD_LENGTH = 4095; // cmi.suspend_data holds 4,096, and a resend appends a space
const STATUS = "cmi.core.lesson_status", SCORE = "cmi.core.score.raw";

/** @param {() => void} onStatusChange @returns {import("./log.js").Store} */
function createScormStore(onStatusChange) {
  const session = new ScormSession(updateStatus);
  /** @type {import("./log.js").LogEvent[]} */
  let summaryEvents = [];
  let summarisedIds = new Set(), record = "";
  let isPreview = false, hasCredit = true, isComplete = false, isFull = false;

  function updateStatus() {
    const previous = store.error;
    store.error = isPreview ? "preview" : session.hasFailed ? "unsent" : isFull ? "full" : "";
    const isRecorded = isComplete && !session.isUnconfirmed(STATUS) &&
      !session.isUnconfirmed(SCORE);
    if (isRecorded) document.documentElement.dataset.lmsComplete = "";
    if (store.error !== previous) onStatusChange();
  }

  /** Store the whole log if it fits, else Python's summary and the later events. @param {import("./log.js").Log} log */
  function saveLog({ events }) {
    if (isPreview) return;
    const laterEvents = events.filter(({ id }) => !summarisedIds.has(id));
    const compactEvents = sortById([...summaryEvents, ...laterEvents]);
    let candidate = encodeRecord(events);
    if (candidate.length > MAX_RECORD_LENGTH) candidate = encodeRecord(compactEvents);
    isFull = candidate.length > MAX_RECORD_LENGTH;
    if (isFull) candidate = mergeWithinLimit(record, compactEvents, MAX_RECORD_LENGTH);
    if (!session.setValue("cmi.suspend_data", candidate)) {
      throw new Error("LMSSetValue rejected cmi.suspend_data");
    }
    record = candidate;
    updateStatus();
  }

  /** @param {number} score */
  function reportGrade(score) {
    for (const [name, value] of Object.entries({ min: 0, max: 100, raw: score })) {
      session.setValue(`cmi.core.score.${name}`, `${value}`);
    }
    isComplete ||= session.setValue(STATUS, "completed");
  }

  /**
   * Indexes are fixed, so that each attempt holds one class code however many sessions it has.
   * Interactions are optional in SCORM 1.2, so a rejected value is not an error.
   * @param {Record<string, string>[]} interactions
   */
  function reportInteractions(interactions) {
    const storedCount = Number(session.getValue("cmi.interactions._count")) || 0;
    for (let index = 0; index < Math.max(interactions.length, storedCount); index++) {
      for (
        const [field, value] of Object.entries(interactions[index] ?? { student_response: "" })
      ) {
        session.setValue(`cmi.interactions.${index}.${field}`, value);
      }
    }
  }

  /** @type {import("./log.js").Store} */
  const store = {
    error: "",
    read() {
      fitToPlayer();
      session.initialize();
      const status = session.getValue(STATUS);
      isPreview = session.getValue("cmi.core.lesson_mode") === "browse";
      isComplete = !isPreview && ["completed", "passed"].includes(status);
      // Moodle reopens a completed attempt as no-credit, and its class code must stay current.
      hasCredit = !isPreview && (isComplete || session.getValue("cmi.core.credit") !== "no-credit");
      // Moodle's LMSFinish turns "not attempted" into "completed".
      if (isPreview && status === "not attempted") session.setValue(STATUS, "browsed");
      if (!isPreview && !isComplete) session.setValue(STATUS, "incomplete");
      if (!isPreview) session.setValue("cmi.core.exit", "suspend");
      session.scheduleCommit(0);
      record = session.getValue("cmi.suspend_data");
      return decodeRecord(record).map((json) => addLogName(json, "rate")); // version 1's only log;
    },
    write: (_, log) => saveLog(log),
    applyEffects({ score, interactions, summary }, seenEvents, log) {
      const wasComplete = isComplete;
      if (hasCredit && score !== null) reportGrade(score);
      if (hasCredit) reportInteractions(interactions);
      [summaryEvents, summarisedIds] = [summary ?? [], new Set(seenEvents.map(({ id }) => id))];
      saveLog(log);
      if (isComplete && !wasComplete) session.scheduleCommit(0);
    },
  };
  return store;
}

Object.assign(globalThis, { createScormStore });
