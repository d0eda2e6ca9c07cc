"""The editor for judgments and responses, shown beside the penalised maximum-likelihood fit."""

import json
from typing import TypedDict

from rater.locales import LazyString, lazy_gettext as _l
from rater.pages.scores.model import (
    MAX_JUDGMENTS,
    RESPONSES,
    ScoreGroup,
    build_score_groups,
    describe_convergence,
    get_scores_model,
)
from rater.state.reducer import State

MENU_DEFAULTS = {"winner": "A", "loser": "C"}  # by control name


class JudgmentRow(TypedDict):
    id: str
    text: LazyString
    flip_label: LazyString
    remove_label: LazyString


class ScoresEditorSection(TypedDict):
    judgments: list[JudgmentRow]
    is_absent: dict[str, bool]  # by response
    new_judgment: str  # the argument of "Add judgment", as JSON
    error: LazyString | None
    has_error: bool
    removable: list[str]
    has_all_responses: bool
    note: LazyString
    fitted_groups: list[ScoreGroup]


def build_editor_view(state: State) -> ScoresEditorSection:
    model = get_scores_model(state)
    winner, loser = (state.get_text(menu, default) for menu, default in MENU_DEFAULTS.items())
    error = None
    if len(model.judgments) >= MAX_JUDGMENTS:
        error = _l("This page holds up to %(limit)s judgments.", limit=MAX_JUDGMENTS)
    elif not model.is_valid_pair(winner, loser):
        error = _l("Choose two different responses that are on the page.")
    return ScoresEditorSection(
        judgments=[
            JudgmentRow(
                id=event_id,
                text=_l("%(winner)s beats %(loser)s", winner=a, loser=b),
                flip_label=_l("Flip %(winner)s beats %(loser)s", winner=a, loser=b),
                remove_label=_l("Remove %(winner)s beats %(loser)s", winner=a, loser=b),
            )
            for event_id, (a, b) in model.judgments.items()
        ],
        is_absent={name: name not in model.names for name in RESPONSES},
        new_judgment=json.dumps({"winner": winner, "loser": loser}),
        error=error,
        has_error=bool(error),
        removable=model.names if len(model.names) > 2 else [],
        has_all_responses=len(model.names) == len(RESPONSES),
        note=describe_convergence(model),
        fitted_groups=build_score_groups(model, model.penalized_fit.scores, "converged"),
    )
