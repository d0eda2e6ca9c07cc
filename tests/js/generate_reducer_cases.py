"""Regenerates the seeded cases in reducer_cases.jsonl, and keeps the handwritten ones.

Each line is one case. `log` is the input. By stream, `active` lists the expected ids of the
active events and `resets` the id of the reset in effect. `drafts` has each control's value.
"""

import json
from pathlib import Path
from random import Random

STREAMS = ("routes", "replies")
FIELDS_BY_TYPE = {
    "answer": {"a": "x", "b": "y", "chose": 1},
    "skip": {"a": "x", "b": "y"},
    "flip": {"arg": "p0"},
    "press": {"button": "more"},
    "reset": {},
}


def generate_case(seed):
    """Simulate a user, with an undo stack per stream as an oracle independent of both reducers."""
    rng, log, drafts = Random(seed), [], {}
    stacks = {stream: [] for stream in STREAMS}
    for index in range(rng.randrange(10, 30)):
        stream, event_type = rng.choice(STREAMS), rng.choice([*FIELDS_BY_TYPE, "draft"])
        event, stack = {"v": 2, "id": f"{index:09d}-t"}, stacks[stream]
        if stack and rng.random() < 0.3:
            # Another tab can undo an event that is not the latest.
            target = stack.pop(rng.choice([-1, rng.randrange(len(stack))]))
            event |= {"on": stream, "type": "undo", "arg": target["id"]}
        elif event_type == "draft":
            event |= {"type": "draft", "name": rng.choice("pq"), "text": str(index)}
            drafts[event["name"]] = event["text"]
        else:
            event |= {"on": stream, "type": event_type, **FIELDS_BY_TYPE[event_type]}
            stack.append(event)
        log.append(event)
    active, resets = {stream: [] for stream in STREAMS}, {}
    for stream, stack in stacks.items():
        while stack and stack[-1]["type"] != "reset":
            active[stream].insert(0, stack.pop()["id"])
        if stack:
            resets[stream] = stack[-1]["id"]
    expected = {"active": active, "resets": resets, "drafts": drafts}
    return {"name": f"seed {seed}", "log": log, **expected}


if __name__ == "__main__":
    path = Path(__file__).with_name("reducer_cases.jsonl")
    cases = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    cases = [case for case in cases if not case["name"].startswith("seed ")]
    cases += map(generate_case, range(40))
    path.write_text("".join(json.dumps(case) + "\n" for case in cases), encoding="utf-8")
