import { renderChart } from "../widgets/chart.js";
import { renderRoom } from "../widgets/room.js";
import { createPairQueue } from "./pair-queue.js";
import { settings } from "../shim/site.js";

/** @param {import("../shim/page.js").Page} page @returns {import("../shim/page.js").PageScript} */
export function rate(page) {
  const { getCurrentPair, actions } = createPairQueue(page), { log, session } = page;
  /** The `questions` setting may be smaller than the length of the prerendered queue. */
  const hasReachedLimit = () =>
    !session.views["rate.question"] && !log.getDraft("carry-on") &&
    log.getActiveEvents("routes").filter(({ type }) => type === "answer").length >=
      (Number(settings.questions) || Infinity);
  return {
    widgets: { room: renderRoom, chart: renderChart },
    actions,
    optimistic: {
      "rate.question"(view) {
        const undoneIds = new Set(log.events.map(({ type, arg }) => type === "undo" && arg));
        const lastEvent = log.events.findLast(({ id, on, type }) =>
          ["routes", "simulated", "back"].includes(on) && type !== "undo" && !undoneIds.has(id)
        );
        return {
          ...getCurrentPair(hasReachedLimit() ? {} : view),
          stream: lastEvent?.on === "simulated" ? lastEvent.on : "routes",
        };
      },
      "rate.question.adaptive"({ other_room }) {
        const query = new URLSearchParams(location.search);
        query.set("room", other_room?.room);
        return { other_room: other_room && { ...other_room, link: `?${query}` } };
      },
    },
  };
}
