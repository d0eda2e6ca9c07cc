// The homework page: requests checks, stores code that passes, and recovers from a hung worker.

import { renderRoom } from "../widgets/room.js";
import { importLibrary } from "../shim/assets.js";

/** The plain textarea works until CodeMirror loads. @type {import("../shim/bind.js").Widget} */
function editor(element) {
  importLibrary("editor").then(
    ({ attachEditor }) => attachEditor(element.querySelector("textarea")),
    () => {},
  );
}

/** @param {import("../shim/page.js").Page} page @returns {import("../shim/page.js").PageScript} */
export function homework(page) {
  const { root, log, session } = page;
  /** @param {string} name @returns {HTMLTextAreaElement} */
  const getTextarea = (name) => Object(root.querySelector(`[name=code-${name}]`));
  const radios =
    /** @type {HTMLInputElement[]} */ ([...root.querySelectorAll("[name=homework-step]")]);
  const getSelectedName = () => radios.find((radio) => radio.checked)?.value ?? "";

  /** The latest check. It is not logged, so no reload repeats it. @type {Record<string, string>} */
  let request = {};
  /** @type {"idle" | "queued" | "sent"} */
  let status = "idle";

  /** @param {string} name */
  function startCheck(name) {
    if (status !== "idle") return;
    request = { check: name, code: getTextarea(name).value, attempt: `${Date.now()}` };
    status = "queued";
    page.setControl("homework-stopped", "");
    session.refresh();
  }

  /** A failure clears the passed draft only if it holds the same code. @param {boolean} passed */
  function finishCheck(passed) {
    const { check: name, code } = request;
    status = "idle";
    if (passed) page.setControl(`passed-${name}`, code);
    else if (log.getDraft(`passed-${name}`) === code) page.setControl(`passed-${name}`, "");
    page.render();
    root.querySelector(`#verdict-${name}`)?.scrollIntoView({ block: "nearest" });
  }

  function stopCheck() {
    if (status === "sent") return session.restartWorker();
    [status, request] = ["idle", {}];
    page.render();
  }

  /** Replace the selected exercise's code, and log the old code for recovery. @param {string} code */
  function replaceCode(code) {
    const name = getSelectedName(), { value, defaultValue } = getTextarea(name);
    if (value.trim() && value !== defaultValue) {
      log.append({ on: "homework", type: "press", button: name, arg: value });
    }
    if (request.check === name && status === "idle") request = {};
    page.setControl(`code-${name}`, code);
  }

  /** Return an ExerciseState of editor.py. @param {string} name @param {any} result */
  function getExerciseState(name, result) {
    const code = getTextarea(name).value, isRequested = request.check === name;
    const has_passed = Boolean(code) && log.getDraft(`passed-${name}`) === code;
    const report = isRequested && result?.attempt === request.attempt ? result : null;
    const verdicts = { // in order of precedence
      is_running: isRequested && status !== "idle",
      is_correct: has_passed,
      was_stopped: log.getDraft("homework-stopped") === name,
      is_incorrect: report && !report.passed,
    };
    const [verdict] = Object.entries(verdicts).find(([, applies]) => applies) ?? [""];
    return { is_selected: name === getSelectedName(), has_passed, report, [verdict]: true };
  }

  root.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    startCheck(getSelectedName());
  }, true);
  page.unmountController.signal.addEventListener("abort", () => {
    if (status === "sent") session.restartWorker(); // learner code must not block the next page
  });

  return {
    timeoutSeconds: 12, // without a heartbeat, as when code is stuck inside a built-in function
    widgets: {
      room: renderRoom,
      editor,
      finishCheck(_, { attempt, passed }) {
        // Deferred, because finishCheck renders and this runs during a render.
        queueMicrotask(() =>
          status !== "idle" && attempt === request.attempt && finishCheck(passed)
        );
      },
    },
    optimistic: {
      "homework.editor": ({ check_result }) => ({
        exercises: Object.fromEntries(
          radios.map(({ value }) => [value, getExerciseState(value, check_result)]),
        ),
        is_busy: status !== "idle",
      }),
    },
    // A worker is restarted only after it has replied once, so its first request runs no code.
    getClientContext() {
      if (session.isLoading) return session.refresh() ?? {};
      if (status === "queued") status = "sent";
      return { ...request, is_worker_ready: "true" };
    },
    onWorkerRestart() {
      if (status === "sent") {
        page.setControl("homework-stopped", request.check);
        finishCheck(false);
      } else if (!page.getView("homework.editor.robot").result) {
        page.setControl("homework-stopped", "robot");
      }
      if (status === "idle") request = {};
    },
    actions: {
      startCheck,
      stopCheck,
      replaceCode,
      restoreStarter: (name) => replaceCode(getTextarea(name).defaultValue),
      selectExercise(name) {
        page.setControl("homework-step", name);
        radios.find((radio) => radio.checked)?.focus();
        page.render();
      },
    },
  };
}
