"""Builds event logs, and sends requests to the worker protocol as the shim does."""

import json
import re
from itertools import count
from pathlib import Path

from rater.worker.protocol import handle_message

PREDICTION_CONTROLS = [
    f"predict-{name}"
    for path in sorted(Path(__file__).parents[2].glob("templates/**/*.html"))
    for name in re.findall(r'ui\.predict\("([\w-]+)"', path.read_text(encoding="utf-8"))
]
_event_numbers = count(1)


def make_event(stream, event_type, **fields):
    return {
        "v": 2,
        "id": f"{next(_event_numbers):09d}-test",
        "on": stream,
        "type": event_type,
        **fields,
    }


def make_press(stream, button, arg=""):
    return make_event(stream, "press", button=button, arg=arg)


def make_answer_events(ratings, stream="routes", **fields):
    return [
        make_event(stream, "answer", a=a, b=b, chose=chose, next=index, **fields)
        for index, (a, b, chose) in enumerate(ratings, 1)
    ]


def make_drafts(controls):
    """Return a draft event for each control. A bool sets a checkbox."""
    return [
        make_event(None, "draft", name=name, text=json.dumps(v) if isinstance(v, bool) else str(v))
        for name, v in controls.items()
    ]


def request_sections(sections, log=(), settings=(), controls=(), frames=(), client_context=()):
    """Send one request, and return the decoded JSON response."""
    request = {
        "sections": sections,
        "settings": dict(settings),
        "log": [*log, *make_drafts(dict(controls))],
        "frames": dict(frames),
        "client_context": dict(client_context),
    }
    return json.loads(handle_message(json.dumps(request)))


def get_view(section, log=(), settings=(), controls=(), client_context=()):
    """Return the view of `section` after all its jobs have finished."""
    frames = {}
    while True:
        response = request_sections([section], log, settings, controls, frames, client_context)
        if not response["effects"]["frames"]:
            return response["views"][section]
        frames |= response["effects"]["frames"]
