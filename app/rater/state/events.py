"""The event types of the log, and the parser for their stored form.

The log is the only record of a learner's work. static/shim/log.js appends an event for each
action and sends the log with every request, and reducer.py derives the state from it.

A stored event is a JSON object with these keys, plus the fields of its class below (where a field's
stored key differs from its name, its comment starts with that key in backticks):
    v     EVENT_VERSION. migrations.py upgrades older events before they are parsed.
    id    "TIME-TAB": base-36 milliseconds, and a random id for the browser tab. The log is sorted
          by id, so logs from two tabs merge by taking the union of their events.
    type  The event type, such as "answer" for AnswerEvent.
    on    The stream, such as "routes": a part of the log with its own undo and reset history.

The log is append-only: a correction is a new event. There are three exceptions. A draft replaces
the control's previous draft, the worker rewrites an event to add `guess` or to migrate it, and
invalid events are dropped. A SCORM package also stores a compacted log: see ResumeEvent.
"""

import json
from collections.abc import Mapping
from typing import NamedTuple

EVENT_VERSION = 2  # also defined in static/shim/log.js

type StoredEvent = Mapping[str, object]


class AnswerEvent(NamedTuple):
    """A rating of the pair of items named `a` and `b`."""

    id: str
    a: str
    b: str
    chose_a: float  # `chose`: 1 for a, 0 for b, 0.5 for a tie
    next_index: int  # `next`: the next pair's index in the task's seeded sequence
    prediction: float | None  # `guess`: the model's P(a is chosen) before training on this answer


class SkipEvent(NamedTuple):
    """A pair that was shown but not rated. The fields are as in AnswerEvent."""

    id: str
    a: str
    b: str
    next_index: int


class FlipEvent(NamedTuple):
    """Reverses the choice in a rating."""

    id: str
    target_id: str  # `arg`: a key of RatingList.entries, usually an AnswerEvent's id


class RemoveEvent(NamedTuple):
    """Deletes a rating. `target_id` is as in FlipEvent."""

    id: str
    target_id: str


class ResumeEvent(NamedTuple):
    """A snapshot that replaces a stream's events, so that the log fits SCORM's 4,096 characters.

    It also stores the results of ratings.py's get_learner_id (`pupil`) and count_revisions
    (`revision`), which cannot be recomputed without the replaced events.
    """

    id: str
    code: str  # the learner's ratings, encoded by class_codes.py
    edits: dict[str, float | None]  # by prepared rating's key: chose_a; None if removed
    learner_id: str  # `learner`: the id of the stream's first active answer
    next_index: int  # `next`: as in AnswerEvent


class ResetEvent(NamedTuple):
    """Deactivates all earlier events of its stream. Undoing it restores them."""

    id: str


class UndoEvent(NamedTuple):
    """Cancels one event of the same stream. An UndoEvent itself cannot be undone."""

    id: str
    target_id: str  # `arg`: the cancelled event's id


class DraftEvent(NamedTuple):
    """The value of the form control `name`, or of a <details> ("open-ID"). No stream or undo."""

    id: str
    name: str
    text: str


class PressEvent(NamedTuple):
    """A click on any other button. The stream's page defines `button` and `arg`."""

    id: str
    button: str
    arg: str


type RatingEvent = AnswerEvent | SkipEvent | FlipEvent | RemoveEvent | ResumeEvent
type Event = RatingEvent | ResetEvent | UndoEvent | DraftEvent | PressEvent


def parse_event(stored: StoredEvent) -> Event:
    """Return the typed event. Raise ValueError for an unknown type or invalid required field."""
    event_id, arg = str(stored["id"]), stored.get("arg", "")
    next_index = n if isinstance(n := stored.get("next"), int) and 0 <= n < 100_000 else 0
    match stored.get("type"), stored:
        case "answer", {"a": str(a), "b": str(b), "chose": 0 | 0.5 | 1 as chose_a}:
            prediction = p if isinstance(p := stored.get("guess"), int | float) else None
            return AnswerEvent(event_id, a, b, float(chose_a), next_index, prediction)
        case "skip", {"a": str(a), "b": str(b)}:
            return SkipEvent(event_id, a, b, next_index)
        case "flip", {"arg": str(target_id)}:
            return FlipEvent(event_id, target_id)
        case "remove", {"arg": str(target_id)}:
            return RemoveEvent(event_id, target_id)
        case "resume", {"code": str(code), "edits": dict(edits), "learner": str(learner_id)}:
            if all(chose_a in (0, 0.5, 1, None) for chose_a in edits.values()):
                return ResumeEvent(event_id, code, edits, learner_id, next_index)
        case "reset", _:
            return ResetEvent(event_id)
        case "undo", {"arg": str(target_id)}:
            return UndoEvent(event_id, target_id)
        case "draft", {"name": str(name), "text": str(text)}:
            return DraftEvent(event_id, name, text)
        case "press", {"button": str(button)} if isinstance(arg, str):
            return PressEvent(event_id, button, arg)
    raise ValueError(f"event {event_id} has an unknown type or an invalid field")


def parse_json(text: str) -> object:
    """Decode the JSON in a draft's text or a press's argument. Return None if it is invalid."""
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return None
