"""Reduces one stream's active events to a list of ratings for a task."""

from collections.abc import Callable
from typing import NamedTuple

from rater.core.reward_model.bradley_terry import Weights, prob_prefers_a
from rater.core.task import Comparisons, Pair, Rating, Task, build_comparisons
from rater.state.class_codes import DecodedCode, decode_code, encode_code
from rater.state.events import (
    EVENT_VERSION,
    AnswerEvent,
    Event,
    FlipEvent,
    RemoveEvent,
    ResumeEvent,
    SkipEvent,
    StoredEvent,
)
from rater.state.reducer import State

MAX_PREDICTIONS = 4  # per request, because each prediction trains a model


class RatingEntry(NamedTuple):
    rating: Rating
    prediction: float | None = None  # see AnswerEvent
    is_prepared: bool = False  # from the teacher's `answers` setting, not from the log


def get_learner_id(state: State) -> str:
    """Return the id of the first answer in any stream, even if it was undone or reset."""
    resumed_ids = [stored["pupil"] for stored in state.log if stored.get("pupil")]
    answer_ids = [
        stored.get("learner", stored["id"])
        for stored in state.log
        if stored.get("type") in ("answer", "resume")
    ]
    return str(next(filter(None, resumed_ids + answer_ids), ""))


def count_revisions(state: State, *streams: str) -> int:
    """Count all events ever written to `streams`, including those that a resume event replaced."""
    counts = [stored.get("revision") for stored in state.log if stored.get("on") in streams]
    return sum(count if isinstance(count, int) and count > 0 else 1 for count in counts)


class RatingList:
    """The teacher's `prepared` ratings, if any, with the events of `stream` applied to them."""

    def __init__(
        self, state: State, stream: str, task: Task, prepared: DecodedCode | None = None
    ) -> None:
        self._state, self.stream, self.task, self.seed = state, stream, task, state.settings.seed
        self._prepared_entries = {
            f"p{index}": RatingEntry(rating, is_prepared=True)
            for index, rating in enumerate(prepared.ratings if prepared else [])
        }
        # Skips the pairs of the seeded sequence that the prepared ratings already cover.
        self._index_offset = prepared.next_index if prepared and prepared.seed == self.seed else 0
        self.entries = dict(self._prepared_entries)  # by event id, "pN" (prepared), "rN" (resumed)
        self.learner_id = ""  # the id of the first active answer
        self.asked_pairs: list[Pair] = []
        self.next_index = 0
        self.invalid_event_ids: list[str] = []  # events whose items or code do not fit `task`
        # By the id of each answer without a prediction: all ratings up to and including it.
        self._pending_predictions: dict[str, list[Rating]] = {}
        for event in state.get_active_events(stream):
            try:
                self._apply_event(event)
            except KeyError, ValueError:
                self.invalid_event_ids.append(event.id)

    def _apply_event(self, event: Event) -> None:
        if isinstance(event, AnswerEvent | SkipEvent):
            build_comparisons(self.task, [(event.a, event.b, 1)])  # raises for an unknown item
            self.asked_pairs.append((event.a, event.b))
            self.next_index = event.next_index
        match event:
            case AnswerEvent(event_id, a, b, chose_a, prediction=prediction):
                self.entries[event_id] = RatingEntry((a, b, chose_a), prediction)
                self.learner_id = self.learner_id or event_id
                if prediction is None and len(self._pending_predictions) < MAX_PREDICTIONS:
                    self._pending_predictions[event_id] = self.all_ratings
            case FlipEvent(target_id=key) if key in self.entries:
                self._edit_entry(key, 1 - self.entries[key].rating[2])
            case RemoveEvent(target_id=key):
                self._edit_entry(key, None)
            case ResumeEvent(code=code, edits=edits):
                ratings = decode_code(self.task, code).ratings
                for key, choice in edits.items():
                    self._edit_entry(key, choice)
                self.entries |= {f"r{i}": RatingEntry(rating) for i, rating in enumerate(ratings)}
                self.learner_id, self.next_index = event.learner_id, event.next_index

    def _edit_entry(self, key: str, chose_a: float | None) -> None:
        """Set an entry's choice, or remove the entry if `chose_a` is None."""
        if chose_a is None:
            self.entries.pop(key, None)
        elif entry := self.entries.get(key):
            self.entries[key] = entry._replace(rating=(*entry.rating[:2], float(chose_a)))

    @property
    def all_ratings(self) -> list[Rating]:
        return [entry.rating for entry in self.entries.values()]

    @property
    def learner_ratings(self) -> list[Rating]:
        return [entry.rating for entry in self.entries.values() if not entry.is_prepared]

    @property
    def comparisons(self) -> Comparisons:
        return build_comparisons(self.task, self.all_ratings)

    @property
    def code(self) -> str:
        """`learner_ratings` in format 1 of class_codes.py, for a resume event or a shared link."""
        return encode_code(self.task, self.seed, self.learner_id, self.learner_ratings)

    def get_upcoming_pairs(self, count: int) -> list[Pair]:
        start = self._index_offset + self.next_index
        return [self.task.get_seeded_pair(self.seed, start + offset) for offset in range(count)]

    def compute_predictions(self, train: Callable[[Comparisons], Weights]) -> dict[str, float]:
        """Return, by event id, the `prediction` of answers that do not have one stored yet."""
        predictions = {}
        for event_id, ratings in self._pending_predictions.items():
            *earlier, (features_a, features_b, _) = build_comparisons(self.task, ratings)
            weights = train(tuple(earlier))
            predictions[event_id] = round(prob_prefers_a(weights, features_a, features_b), 6)
        return predictions

    def build_resume_event(self, event_id: str) -> StoredEvent:
        """Return a single event that reduces to this list."""
        edits = {
            key: self.entries[key].rating[2] if key in self.entries else None
            for key, entry in self._prepared_entries.items()
            if self.entries.get(key) != entry
        }
        return {
            "v": EVENT_VERSION,
            "id": event_id,
            "on": self.stream,
            "type": "resume",
            "code": self.code,
            "edits": edits,
            "learner": self.learner_id,
            "next": self.next_index,
            # These two preserve values that are otherwise computed from the replaced events.
            "pupil": get_learner_id(self._state),
            "revision": count_revisions(self._state, self.stream),
        }
