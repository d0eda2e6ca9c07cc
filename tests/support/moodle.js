// A mock of the SCORM 1.2 API, with the behaviour observed in Moodle 5.1.
// sessionStorage stands for the server's database, so reloading the page relaunches the activity.

const STATUS = "cmi.core.lesson_status";
const KEYWORDS = {
  lesson_status: ["passed", "completed", "failed", "incomplete", "browsed"],
  exit: ["time-out", "suspend", "logout", ""],
  type: ["choice", "fill-in", "likert", "performance"],
  result: ["correct", "wrong", "unanticipated", "neutral"],
};

const readDatabase = () => JSON.parse(sessionStorage.database ?? "{}");

/** Tests set `isOffline`, and `failNextCommitWith`: a status whose next commit gets a 503. */
const moodle = {
  isOffline: false,
  failNextCommitWith: "",
  /** The DOM event, if any, that each blocking commit held up. @type {string[]} */
  blockedEvents: [],
  /** @type {string[]} */
  readNames: [],
  readDatabase,
};

// A completed attempt reopens in review mode. Only normal mode has credit.
const isCompleted = ["completed", "passed"].includes(readDatabase()[STATUS]);
const mode = new URLSearchParams(location.search).get("mode") ??
  (isCompleted ? "review" : "normal");
const values = {
  [STATUS]: "not attempted",
  ...readDatabase(),
  "cmi.core.lesson_mode": mode,
  "cmi.core.credit": mode === "normal" ? "credit" : "no-credit",
};
const lastSentValues = { ...values, [STATUS]: readDatabase()[STATUS] };
let isInitialized = false, isUnloading = false;
addEventListener("beforeunload", () => isUnloading = true);

/** The server stores what it receives in every mode. @param {object} changes */
function deliverChanges(changes) {
  if (moodle.isOffline) return false;
  if (Object(changes)[STATUS] === moodle.failNextCommitWith) {
    moodle.failNextCommitWith = "";
    return false;
  }
  const entries = Object.entries(changes).map(([name, value]) => [name, String(value)]);
  sessionStorage.database = JSON.stringify({ ...readDatabase(), ...Object.fromEntries(entries) });
  return true;
}

navigator.sendBeacon = (_, body) => {
  deliverChanges(JSON.parse(String(body)));
  return true;
};

/** Send the dirty values. They count as sent whether or not they arrive. */
function commitChanges() {
  const changes = Object.fromEntries(
    Object.entries(values).filter(([name, value]) => lastSentValues[name] !== value),
  );
  Object.assign(lastSentValues, changes);
  if (moodle.isOffline || isUnloading || frames[0].document.hidden) {
    return navigator.sendBeacon("", JSON.stringify(changes));
  }
  if (frames[0].event) moodle.blockedEvents.push(frames[0].event.type);
  return deliverChanges(changes);
}

const countInteractions = () =>
  new Set(Object.keys(values).flatMap((name) => name.match(/^cmi\.interactions\.\d+/) ?? [])).size;

/** @param {string} name @param {string} value */
function isValid(name, value) {
  const index = Number(name.match(/^cmi\.interactions\.(\d+)/)?.[1] ?? 0);
  if (index > countInteractions()) return false;
  if (name.includes(".score.")) return /^[\d.]+$/.test(value) && Number(value) <= 100;
  if (name.endsWith(".id")) return /^[!-~]{0,255}$/.test(value);
  return Object(KEYWORDS)[name.split(".").at(-1) ?? ""]?.includes(value) ??
    value.length <= (name === "cmi.suspend_data" ? 4096 : 255);
}

const API = {
  LMSInitialize: () => String(isInitialized = true),
  /** @param {string} name */
  LMSGetValue(name) {
    moodle.readNames.push(name);
    if (name === "cmi.interactions._count") return countInteractions();
    return name.startsWith("cmi.interactions.") ? "" : values[name] ?? ""; // they are write-only
  },
  /** @param {string} name @param {string} value */
  LMSSetValue(name, value) {
    if (!isInitialized || !isValid(name, value)) return "false";
    values[name] = name.includes(".score.") ? Number(value) : value; // so "100.0" equals "100"
    return "true";
  },
  LMSCommit: () => String(isInitialized && commitChanges()),
  LMSFinish() {
    if (values[STATUS] === "not attempted") values[STATUS] = "completed";
    isInitialized = false;
    return String(commitChanges());
  },
};

Object.assign(self, { API, moodle });
