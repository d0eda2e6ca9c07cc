// Takes pairs from a view's queue (rater/pages/common/pair_queue.py), so that the next question is
// shown without waiting for Python. Each answer or skip stores the index of the next pair.

/** @param {import("../shim/page.js").Page} page */
export function createPairQueue({ log, session }) {
  /** The displayed cards, and the fields of the event that answers them. @type {any} */
  let pair = null;
  return {
    /** Returns the view's `current_pair` and `waiting` fields. @param {any} view */
    getCurrentPair({ queue }) {
      const index = queue &&
        (log.getActiveEvents(queue.stream).findLast((event) => "next" in event)?.next ?? 0);
      const [a, b] = queue?.pairs[index - queue.start] ?? [];
      const waiting = !a || (queue.is_adaptive && !session.isUpToDate);
      if (!waiting) {
        const event = { on: queue.stream, a, b, next: queue.is_adaptive ? index : index + 1 };
        pair = { a: queue.cards[a], b: queue.cards[b], event };
      }
      return { current_pair: pair, waiting };
    },
    /** @type {Record<string, import("../shim/buttons.js").Action>} */
    actions: {
      answer: (chose) => log.append({ type: "answer", ...pair.event, chose: Number(chose) }),
      skip: () => log.append({ type: "skip", ...pair.event }),
    },
  };
}
