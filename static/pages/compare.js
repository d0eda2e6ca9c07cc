import { renderChart } from "../widgets/chart.js";
import { renderRoom } from "../widgets/room.js";

/** @param {import("../shim/page.js").Page} page @returns {import("../shim/page.js").PageScript} */
export const compare = ({ log }) => ({
  widgets: { room: renderRoom, chart: renderChart },
  optimistic: {
    // The view holds every step, so the learner can answer before Python has loaded.
    "compare.scoring"({ steps }) {
      const index = log.getActiveEvents("feel").filter(({ type }) => type === "press").length;
      return { step: steps?.[index], is_finished: index >= steps?.length };
    },
  },
});
