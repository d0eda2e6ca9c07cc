import { renderChart } from "../widgets/chart.js";
import { createPairQueue } from "./pair-queue.js";

/** @import { Page, PageScript } from "../shim/page.js" */

/** @param {Page} page @returns {HTMLInputElement} */
const getKlSlider = ({ root }) => Object(root.querySelector("[data-testid=leash]"));

/** Redraws the KL slider during a drag, without waiting for Python. @param {Page} page */
export function getSliderView(page) {
  const { value, max } = getKlSlider(page);
  return { slider_fraction: Number(value) / Number(max) };
}

/** The actions and optimistic views that the chat page and the story share. @param {Page} page */
export function createChatSections(page) {
  const [initial, blindTest, repair] = Array.from({ length: 3 }, () => createPairQueue(page));
  return {
    actions: {
      answer: initial.actions.answer,
      answerBlindTest: blindTest.actions.answer,
      answerRepair: repair.actions.answer,
    },
    /** @type {Record<string, (view: any) => object>} */
    optimistic: {
      "chat.rating"(view) {
        const pairView = initial.getCurrentPair(view), { queue } = view;
        if (page.session.views["chat.rating"] || !queue) return pairView;
        // Python is still loading, but a false reply must be corrected immediately.
        const answers = page.log.getActiveEvents(queue.stream).filter((e) => e.type === "answer");
        const { a, b } = Object(answers.at(-1));
        return {
          ...pairView,
          rating_count: Math.min(answers.length, view.required_count),
          correction: queue.cards[a]?.correction ?? queue.cards[b]?.correction,
        };
      },
      "chat.evaluation.blind_test": (view) => ({
        ...blindTest.getCurrentPair(view),
        ...view.result && { waiting: true },
      }),
      "chat.repair": repair.getCurrentPair,
      "chat.generation.kl_penalty": () => getSliderView(page),
    },
  };
}

/** Returns this page's URL with `?lab=` set to `runs`, or removed. @param {string} runs */
function buildLabUrl(runs) {
  const url = new URL(location.href);
  runs ? url.searchParams.set("lab", runs) : url.searchParams.delete("lab");
  return url.href;
}

/** @param {Page} page @returns {PageScript} */
export function chat(page) {
  const { actions, optimistic } = createChatSections(page);
  /** @param {string} selector */
  function focusElement(selector) {
    const element = /** @type {HTMLElement} */ (page.root.querySelector(selector));
    element.focus({ preventScroll: true });
    element.scrollIntoView({ block: element.matches("button") ? "end" : "start" });
  }
  const lab = new URLSearchParams(location.search).get("lab") ?? "";
  function openLab() {
    page.setControl("open-chat-lab", "true");
    page.root.querySelector("#chat-lab")?.scrollIntoView();
  }
  if (lab) queueMicrotask(openLab); // after the page is mounted
  return {
    widgets: { chart: renderChart },
    getClientContext: () => ({ lab }),
    optimistic: {
      ...optimistic,
      "chat.lab": ({ runs }) => ({
        link: buildLabUrl(runs),
        own_runs_link: lab && buildLabUrl(""),
      }),
    },
    actions: {
      ...actions,
      scrollTo: (id) => focusElement(`#${id}`),
      resetChatbot() {
        const { name, defaultValue } = getKlSlider(page);
        page.log.append({ on: "replies", type: "reset" });
        page.setControl(name, defaultValue);
        focusElement("[data-testid=choose-a]");
      },
    },
  };
}
