import { applyEmbedSettings } from "../shim/host.js";
import { saveCard } from "../widgets/card.js";
import { renderRoom } from "../widgets/room.js";
import { createAssessment } from "./assessment.js";
import { createChatSections, getSliderView } from "./chat.js";
import { createPairQueue } from "./pair-queue.js";

/** @import { Page, PageScript } from "../shim/page.js" */

const FIRST_STEP = "teach";

const getSharedBot = () => new URLSearchParams(location.search).get("bot") ?? "";

/** Initialises each newly mounted step, and moves the focus to its heading. @param {Page} page */
function observeSteps(page) {
  const { root } = page;
  const observer = new MutationObserver((mutations) => {
    applyEmbedSettings(root);
    page.restoreControls();
    if (!mutations.some(({ removedNodes }) => removedNodes.length)) return;
    /** @type {HTMLElement | null} */ (root.querySelector(".step h1"))?.focus({
      preventScroll: true,
    });
    if (root.getBoundingClientRect().top < 0) root.scrollIntoView();
  });
  for (const slot of root.querySelectorAll(".step-container > [data-each]")) {
    observer.observe(slot, { childList: true });
  }
}

/** @param {Page} page @returns {PageScript} */
export function story(page) {
  const { root, log, session } = page;
  const chat = createChatSections(page), assessment = createAssessment(page);
  const routeQueue = createPairQueue(page);
  observeSteps(page);
  function closeSharedBot() {
    const url = new URL(location.href);
    url.searchParams.delete("bot");
    history.replaceState(history.state, "", url);
    session.refresh();
  }
  return {
    widgets: { room: renderRoom },
    getClientContext: () => ({
      bot: getSharedBot(),
      here: location.href.replace(location.search, ""),
    }),
    actions: {
      ...chat.actions,
      answerRoute: routeQueue.actions.answer,
      goToNextStep() {
        if (getSharedBot()) return closeSharedBot();
        const view = assessment.getNavigationView() ?? page.getView("story.navigation");
        assessment.submitIfLast(view.step);
        page.setControl("story-step", view.next_step);
      },
      saveCard: () => saveCard(Object(root.querySelector(".portrait"))),
    },
    optimistic: {
      ...chat.optimistic,
      "story.navigation"({ reachable_steps = [], step, is_blocked }) {
        if (getSharedBot()) {
          const mounted = { shared: [true] }, next_step = step ?? FIRST_STEP;
          return { mounted, previous_step: null, next_step, step_number: 0, is_blocked: false };
        }
        const requested = log.getDraft("story-step") ?? FIRST_STEP;
        const isReachable = requested === FIRST_STEP || reachable_steps.includes(requested);
        // A prerendered view is for an empty log, so its step is not a valid fallback.
        const current = isReachable ? requested : session.views["story.navigation"] ? step : "";
        return assessment.getNavigationView() ?? {
          mounted: { [current]: [true] },
          previous_step: reachable_steps[reachable_steps.indexOf(current) - 1],
          is_blocked: is_blocked !== false || current !== step,
        };
      },
      "story.robot.rating"(view) {
        const pairView = routeQueue.getCurrentPair(view);
        const eventCount = log.getActiveEvents("routes").length;
        if (session.views["story.robot.rating"] || (view.queue && !eventCount)) return pairView;
        // Python is still loading, so answered pairs have no prediction yet.
        const predictions = view.predictions?.map((
          /** @type {object} */ icon,
          /** @type {number} */ index,
        ) => index < eventCount ? { ...icon, result: "blank" } : icon);
        return { ...pairView, message: null, predictions };
      },
      "chat.rating": (view) => ({
        ...chat.optimistic["chat.rating"](view),
        ...view.is_finished && { waiting: true },
      }),
      "story.robot.reward_hacking": () => getSliderView(page),
    },
  };
}
