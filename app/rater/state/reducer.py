"""Reduces the settings and the event log (see events.py) to the state that views read.

Each request builds a new State, and a view is a pure function of it. static/shim/log.js also
computes active events, to render before the worker replies; tests/js/ checks that both agree.
"""

from collections.abc import Mapping, Sequence
from math import isfinite

from rater.state.events import (
    DraftEvent,
    Event,
    PressEvent,
    ResetEvent,
    StoredEvent,
    UndoEvent,
    parse_event,
)
from rater.state.jobs import JobRunner
from rater.state.settings import SiteSettings


class State:
    """`log` is sorted by id. For `frames` and `client_context`, see worker/protocol.py."""

    def __init__(
        self,
        settings: SiteSettings,
        log: Sequence[StoredEvent] = (),
        frames: Mapping[str, int] | None = None,
        client_context: Mapping[str, str] | None = None,
    ) -> None:
        self.settings, self.log, self.client_context = settings, log, client_context or {}
        self.job_runner = JobRunner(frames or {}, settings.room)
        self._drafts: dict[str, str] = {}
        self._streams: dict[str, list[Event]] = {}  # ordered by each stream's last event
        invalid_ids = []
        for stored in log:
            try:
                event = parse_event(stored)
            except ValueError:
                invalid_ids.append(str(stored["id"]))
                continue
            if isinstance(event, DraftEvent):
                self._drafts[event.name] = event.text
            else:
                stream = str(stored.get("on"))
                self._streams[stream] = self._streams.pop(stream, [])  # moves the key to the end
                self._streams[stream].append(event)
        self.invalid_event_ids = tuple(invalid_ids)

    def _get_cancelled_ids(self, stream: str) -> set[str]:
        """Return the ids of the undo events in `stream`, and of their targets."""
        undos = [event for event in self._streams.get(stream, []) if isinstance(event, UndoEvent)]
        return {undo.id for undo in undos} | {undo.target_id for undo in undos}

    def get_active_events(self, stream: str) -> list[Event]:
        """Return the events of `stream` that are not undone and follow its last reset.

        An undone reset is ignored, so undoing a reset restores the events before it.
        """
        cancelled_ids = self._get_cancelled_ids(stream)
        active_events: list[Event] = []
        for event in self._streams.get(stream, []):
            if event.id in cancelled_ids:
                continue
            if isinstance(event, ResetEvent):
                active_events.clear()
            else:
                active_events.append(event)
        return active_events

    def get_presses(self, stream: str) -> list[PressEvent]:
        return [event for event in self.get_active_events(stream) if isinstance(event, PressEvent)]

    def find_latest_event(self, *streams: str) -> tuple[str | None, Event | None]:
        """Return the last (stream, event) in `streams`, which may be an undo or a reset."""
        stream = next((name for name in reversed(self._streams) if name in streams), None)
        return stream, self._streams[stream][-1] if stream else None

    def find_current_stream(self, *streams: str) -> str | None:
        """Return which of `streams` was written last, ignoring undos and undone events."""
        cancelled_ids = set().union(*map(self._get_cancelled_ids, streams))
        for stored in reversed(self.log):
            if stored.get("on") in streams and stored["id"] not in cancelled_ids:
                return str(stored["on"])
        return None

    def exclude_event(self, event: Event) -> State:
        """Return the state without `event`, for computing what that event changed."""
        return State(self.settings, [stored for stored in self.log if stored["id"] != event.id])

    def get_text(self, name: str, default: str = "") -> str:
        """Return the value of the control `name`, or `default` if it has no draft."""
        return self._drafts.get(name, default)

    def is_checked(self, name: str, default: bool = False) -> bool:
        return self._drafts[name] == "true" if name in self._drafts else default

    def get_number(self, name: str, default: float, low: float, high: float) -> float:
        """Return the control's value clamped to [low, high], or `default` if it is not finite."""
        try:
            value = float(self.get_text(name))
        except ValueError:
            return default
        return min(max(value, low), high) if isfinite(value) else default
