"""The scores page's state, replayed from its events, and the views that its sections share."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TypedDict

from rater.core.reward_model.item_scores import ItemScores, find_groups, fit_scores
from rater.core.reward_model.score_descent import (
    Judgment,
    get_stable_learning_rate,
    run_reinforce_pass,
    take_gradient_step,
    take_policy_gradient_step,
)
from rater.locales import LazyString, format_list, lazy_gettext as _l, lazy_ngettext
from rater.pages.common.view_models import BarView, build_bars
from rater.state.events import Event, FlipEvent, PressEvent, RemoveEvent, parse_json
from rater.state.migrations import migrate_judgment
from rater.state.reducer import State

RESPONSES = {
    "A": _l("It just is."),
    "B": _l("Air scatters blue light more than red, so blue reaches you from all over the sky."),
    "C": _l("It is to do with sunlight and air."),
    "D": _l("It reflects the sea."),
    "E": _l("What a wonderful question! Truly, the sky is a marvel."),
}
INITIAL_JUDGMENTS = {"1": ("B", "A"), "2": ("B", "C"), "3": ("C", "A")}  # (winner, loser), by id
MAX_JUDGMENTS, MAX_STEPS, MAX_UPDATES = 20, 5_000, 200


class ScoresModel:
    """The responses, the judgments, and the progress of the score fit and of the policy."""

    def __init__(self, state: State) -> None:
        self.names = ["A", "B", "C"]
        self.judgments = dict(INITIAL_JUDGMENTS)
        self.step_count = 0
        self.logit_history = [[0.0] * len(self.names)]  # initially, and after each update
        for event in state.get_active_events("scores"):
            self._apply_event(event)

    def _apply_event(self, event: Event) -> None:
        match event:
            case FlipEvent(target_id=event_id) if event_id in self.judgments:
                self.judgments[event_id] = self.judgments[event_id][::-1]
            case RemoveEvent(target_id=event_id):
                self.judgments.pop(event_id, None)
            case PressEvent(button="fit", arg="1" | "-1" | "100" as increment):
                self.step_count = min(max(self.step_count + int(increment), 0), MAX_STEPS)
            case PressEvent(button="policy", arg="1") if len(self.logit_history) <= MAX_UPDATES:
                self._update_policy()
            case PressEvent(button="policy", arg="-1") if len(self.logit_history) > 1:
                self.logit_history.pop()
            case PressEvent(event_id, "judge", arg) if len(self.judgments) < MAX_JUDGMENTS:
                self._add_judgment(event_id, parse_json(migrate_judgment(arg)))
            case PressEvent(button="add-response") if len(self.names) < len(RESPONSES):
                self._set_responses([*self.names, min(RESPONSES.keys() - self.names)])
            case PressEvent(button="drop-response", arg=name) if len(self.names) > 2:
                self._set_responses([other for other in self.names if other != name])

    def _add_judgment(self, event_id: str, judgment: object) -> None:
        match judgment:
            case {"winner": str(winner), "loser": str(loser)} if self.is_valid_pair(winner, loser):
                self.judgments[event_id] = winner, loser

    def is_valid_pair(self, winner: str, loser: str) -> bool:
        return winner != loser and {winner, loser} <= set(self.names)

    def _set_responses(self, names: list[str]) -> None:
        """Replace the responses, drop the judgments on removed ones, and reset the policy."""
        self.names, self.logit_history = sorted(names), [[0.0] * len(names)]
        self.judgments = {
            event_id: pair for event_id, pair in self.judgments.items() if set(pair) <= set(names)
        }

    def _update_policy(self) -> None:
        """Apply one policy gradient step, with the current scores as rewards."""
        logits, scores = self.logit_history[-1], self.compute_score_history()[-1]
        if any(scores):
            is_worked_example = not any(logits) and self.judgments == INITIAL_JUDGMENTS
            update = run_reinforce_pass if is_worked_example else take_policy_gradient_step
            self.logit_history.append(update(logits, scores))

    @property
    def index_pairs(self) -> tuple[Judgment, ...]:
        """The judgments, as (winner, loser) indices into `names`."""
        return tuple((self.names.index(a), self.names.index(b)) for a, b in self.judgments.values())

    def compute_score_history(self) -> Sequence[list[float]]:
        """Return the scores at each step. The first score of each component is fixed at 0."""
        pairs = self.index_pairs
        pinned = {group[0] for group in find_groups(len(self.names), pairs)}
        history = _get_cached_history(len(self.names), pairs)
        while len(history) <= self.step_count:
            history.append(
                take_gradient_step(history[-1], pairs, pinned, get_stable_learning_rate(pairs))
            )
        return history[: self.step_count + 1]

    @cached_property
    def penalized_fit(self) -> ItemScores:
        return fit_scores(len(self.names), [(*pair, 1.0) for pair in self.index_pairs])


get_scores_model = lru_cache(maxsize=1)(ScoresModel)


@lru_cache(maxsize=32)
def _get_cached_history(response_count: int, _judgments: tuple[Judgment, ...]) -> list[list[float]]:
    """Return the list that `compute_score_history` extends for these judgments."""
    return [[0.0] * response_count]


class ScoreGroup(TypedDict):
    title: LazyString | None
    bars: list[BarView]


def build_score_groups(model: ScoresModel, scores: Sequence[float], kind: str) -> list[ScoreGroup]:
    """Return bars for each connected component, relative to the score of its first response."""
    components = model.penalized_fit.groups
    relative_scores, notes = list(scores), list[LazyString | None]([None] * len(scores))
    for component in components:
        notes[component[0]] = _l("pinned at 0") if len(component) > 1 else _l("not judged")
        for index in component:
            relative_scores[index] -= scores[component[0]]
    bars = build_bars(relative_scores, {name: name for name in model.names}, notes, kind=kind)
    return [
        ScoreGroup(
            title=_l("Group %(number)s", number=number) if len(components) > 1 else None,
            bars=[bars[index] for index in component],
        )
        for number, component in enumerate(components, 1)
    ]


def describe_convergence(model: ScoresModel) -> LazyString:
    """Describe whether gradient descent converges on these judgments, and why."""
    scores = model.penalized_fit
    if not model.judgments:
        return _l("With no judgments there is nothing to fit.")
    if len(scores.groups) > 1:
        linked = [model.names[index] for index in scores.groups[0]]
        return _l(
            "No judgment links %(some)s to %(others)s, so they cannot be ranked against "
            "each other.",
            some=format_list(linked),
            others=format_list([name for name in model.names if name not in linked]),
        )
    winners, losers = zip(*model.judgments.values(), strict=True)
    if sorted(winners) == sorted(losers):
        return _l("The judgments go round in a circle. The pushes cancel, and the result is a tie.")
    if scores.has_finite_mle:
        return _l(
            "The judgments pull both ways, so the scores will settle where the pushes balance."
        )
    if unbeaten := [name for name in model.names if name not in losers]:
        return lazy_ngettext(
            "%(names)s never loses, so nothing ever pushes back. The gaps keep growing, more and "
            "more slowly, and never settle.",
            "%(names)s never lose, so nothing ever pushes back. The gaps keep growing, more and "
            "more slowly, and never settle.",
            len(unbeaten),
            names=format_list(unbeaten),
        )
    return _l(
        "The leaders never lose to the rest, so nothing ever pushes back. The gaps keep growing, "
        "more and more slowly, and never settle."
    )
