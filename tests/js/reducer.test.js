// tests/unit/state/test_reducer.py runs the same cases against the Python reducer.

import { deepStrictEqual } from "node:assert";
import { Log } from "../../static/shim/log.js";

const lines = Deno.readTextFileSync(new URL("reducer_cases.jsonl", import.meta.url));

for (const line of lines.trim().split("\n")) {
  const { name, log: events, active, resets, drafts } = JSON.parse(line);
  Deno.test(name, () => {
    const log = Object.assign(new Log(null), { events });
    for (const [stream, activeIds] of Object.entries(active)) {
      // Unlike Python's, this list starts with the reset in effect, so that Undo can target it.
      const expectedIds = stream in resets ? [resets[stream], ...activeIds] : activeIds;
      deepStrictEqual(log.getActiveEvents(stream).map(({ id }) => id), expectedIds);
    }
    for (const [control, text] of Object.entries(drafts)) {
      deepStrictEqual(log.getDraft(control), text);
    }
  });
}
