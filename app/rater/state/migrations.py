"""Upgrades older stored formats: version 1 events (one log per page), and packed strings."""

import json
import re
from binascii import crc32
from collections.abc import Sequence
from typing import Any

from rater.state.events import EVENT_VERSION, StoredEvent

# Version 1 type: (stream, version 2 type). An empty stream means the page's default stream.
_TYPE_MIGRATIONS = {
    "show": ("back", "press"),
    "simulate": ("simulated", "press"),
    "give": ("feel", "press"),
    "again": ("feel", "reset"),
    "raters": ("raters", "press"),
    "rank": ("rank", "press"),
    "rank-again": ("rank", "reset"),
    "restart": ("", "reset"),
    "drop": ("", "remove"),
    **dict.fromkeys(("fit", "policy", "judge", "add-response", "drop-response"), ("", "press")),
}
_UNCHANGED_FIELDS = ("id", "a", "b", "chose", "next", "guess", "code", "edits", "learner")
_VERSION_1_SNACKS = {
    *("apple", "banana", "carrot sticks", "cereal bar", "cheese crackers"),
    *("chocolate bar", "crisps", "doughnut", "mixed nuts", "strawberries"),
}
_CELL_DELIMITERS_TO_NEWLINE = dict.fromkeys(map(ord, ',;|\t"\uff0c\u060c'), "\n")


def migrate_events(log: Sequence[StoredEvent]) -> list[StoredEvent]:
    """Return replacements for the version 1 events in `log`. Drafts need no migration.

    The shim adds a `log` field to each version 1 event: the page whose log held it.
    """
    old_events = [event for event in log if event.get("v") == 1 and event.get("type") != "draft"]
    resume_ids = [event["id"] for event in old_events if event.get("type") == "resume"]
    migrated: list[StoredEvent] = []
    for event in old_events:
        old_type, page = str(event.get("type")), event.get("log")
        stream, new_type = _TYPE_MIGRATIONS.get(old_type, ("", old_type))
        is_simulated = event.get("who") == "sim"
        if page == "rate" and not stream:
            stream = "simulated" if is_simulated and old_type != "resume" else "routes"
        arg = event.get("of", event.get("add", event.get("arg", "")))
        # A resume event reused its last answer's id, so an undo of that answer must not target it.
        args = [] if arg in resume_ids else arg if isinstance(arg, list) else [arg]
        fields = {
            **{name: event[name] for name in _UNCHANGED_FIELDS if name in event},
            "v": EVENT_VERSION,
            "on": stream or page,
            "type": new_type,
            "button": old_type,
            "arg": ",".join(map(str, args)),
        }
        migrated.append(fields)
        if old_type == "resume" and event.get("simulated"):  # it also counted simulated answers
            press = {"v": EVENT_VERSION, "type": "press", "arg": str(event["simulated"])}
            event_id = event["id"]
            migrated += [{**press, "id": f"{event_id}0", "on": "simulated", "button": "simulate"}]
            if not is_simulated:
                migrated += [{**press, "id": f"{event_id}1", "on": "back", "button": "show"}]
    return [*merge_events(migrated, _split_own_stream(merge_events(log, migrated)))]


def _split_own_stream(log: Sequence[StoredEvent]) -> list[StoredEvent]:
    """Move each event of the "own" stream to the snacks' stream, the typed table's, or both.

    Version 1 kept one list of answers for both tables. Some version 2 logs still have that stream.
    """
    if not any(event.get("on") == "own" for event in log):
        return []
    table_drafts = ["", *(str(event.get("text")) for event in log if event.get("name") == "table")]
    typed_cells = table_drafts[-1].translate(_CELL_DELIMITERS_TO_NEWLINE).splitlines()
    typed_names = {cell.strip().casefold() for cell in typed_cells}
    migrated: list[StoredEvent] = []
    copy_ids: dict[str, str] = {}  # for each event in both streams, the id of the snacks' copy
    for event in log:
        if event.get("on") == "own":
            names = {str(event[side]).casefold() for side in "ab" if side in event}
            if not names <= _VERSION_1_SNACKS:
                migrated.append({**event, "on": "own-typed"})
                continue
            event_id = str(event["id"])
            if not names or names & typed_names:  # an undo, a reset, or a snack in both tables
                migrated.append({**event, "on": "own-typed"})
                copy_ids[event_id] = f"{event_id}0"
            event = {**event, "on": "own-snacks", "id": copy_ids.get(event_id, event_id)}
            migrated.append(event)
        if event.get("on") == "own-snacks" and (copy_id := copy_ids.get(str(event.get("arg")))):
            migrated.append({**event, "arg": copy_id})  # retarget the undo at the copy
    return migrated


def merge_events(
    log: Sequence[StoredEvent], events: Sequence[StoredEvent]
) -> Sequence[StoredEvent]:
    """Return the union of `log` and `events`, sorted by id. For a shared id, `events` wins."""
    by_id = {str(event["id"]): event for event in (*log, *events)} if events else {}
    return [by_id[event_id] for event_id in sorted(by_id)] or log


# Packed strings. Version 2 first stored these two values as delimited text, and now stores JSON.
# They are converted on reading, and any other text is returned unchanged.


def migrate_judgment(arg: str) -> str:
    """Convert the argument of a "judge" press on the scores page from "WINNER,LOSER"."""
    if match := re.fullmatch(r"(?P<winner>\w),(?P<loser>\w)", arg):
        return json.dumps(match.groupdict())
    return arg


def migrate_paused_run(text: str, checksum: int, config: Sequence[Any]) -> str:
    """Convert a run control on the policy page from "SEED FRAME CRC".

    `config` is the current (run name, room, weights, beta, option). If the CRC was computed for
    it, the result has its new `checksum`. The CRC's input is a stored format and must not change.
    """
    if not re.fullmatch(r"\d{1,20} \d{1,20} \d{1,20}", text):
        return text
    seed, frame, crc = map(int, text.split())
    name, room, weights, beta, option = config
    reward = "Driving(length={}, near_wall={}, turns={}, squeezes={}, missed={})".format(*weights)
    is_current = crc == crc32(f"{name} {room} {reward} {beta} {option} {seed}".encode())
    return json.dumps({"seed": seed, "frame": frame, "checksum": checksum if is_current else None})
