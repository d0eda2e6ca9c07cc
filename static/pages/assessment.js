import { settings } from "../shim/site.js";

/** The story's assessment steps. @param {import("../shim/page.js").Page} page */
export function createAssessment({ root, log }) {
  /** @param {string} step */
  const getAnswer = (step) => log.getDraft(`check-${step}`);
  /** @param {string} phase */
  const listSteps = (phase) =>
    [...root.querySelectorAll(`[data-phase=${phase}]`)].map((e) => Object(e).dataset.step);
  return {
    /** Navigates the "before" phase until it is submitted, so that it works while Python loads. */
    getNavigationView() {
      if (settings.check.toLowerCase() !== "on" || log.getActiveEvents("check").length) return;
      const steps = listSteps("before");
      const index = Math.max(steps.indexOf(log.getDraft("story-step")), 0), step = steps[index];
      return {
        step,
        mounted: { [step]: [true] },
        previous_step: steps[index - 1],
        next_step: steps[index + 1] ?? "teach",
        step_number: index + 1,
        is_blocked: !getAnswer(step),
      };
    },
    /** Submits a phase's answers if `step` is its last question. @param {string} step */
    submitIfLast(step) {
      const phase = ["before", "after"].find((name) => listSteps(name).at(-1) === step);
      if (!phase) return;
      const arg = listSteps(phase).map(getAnswer).join("");
      log.append({ on: "check", type: "press", button: phase, arg });
    },
  };
}
