"""Three ways to rate the same four routes: absolute scores, pairwise choices and a ranking."""

from itertools import combinations
from typing import TypedDict

from rater.core.gridworld.rooms import Room
from rater.core.gridworld.simulated_rater import TRUE_TASTE
from rater.locales import LazyString, format_list, join_sentences, lazy_gettext as _l, lazy_ngettext
from rater.pages.common.pair_queue import CardPair
from rater.pages.common.route_environment import RouteEnvironment, get_environment
from rater.pages.common.route_views import RouteCard, build_candidate_card
from rater.state.reducer import State

SCORED_ROUTES = (1, 3, 0, 2, 1)  # the first is repeated, to measure the learner's consistency
COMPARED_PAIRS = ((1, 2), (0, 1), (3, 2))
ROUTE_NAMES = ("A", "B", "C", "D")
RANK_LABELS = (_l("1st"), _l("2nd"), _l("3rd"), _l("4th"))


def select_routes(environment: RouteEnvironment) -> list[RouteCard]:
    """Return four routes from the better half of the ranking, so that they are hard to order."""
    name_by_features: dict[object, str] = {}
    for name in environment.rank_routes(TRUE_TASTE):
        name_by_features.setdefault(environment.get_features(name), name)
    names = list(name_by_features.values())
    stride = max(len(names) // 6, 1)
    return [build_candidate_card(environment, names[n * stride % len(names)]) for n in range(4)]


class ScoringStep(TypedDict):
    """A route to score, or a pair to compare."""

    progress: LazyString
    route: RouteCard | None
    pair: CardPair[RouteCard] | None


class ScoringResultRow(TypedDict):
    scores: LazyString
    implied: LazyString | str
    chosen: str


class ScoringSection(TypedDict):
    """The page script updates `step` and `is_finished` optimistically."""

    room: Room
    steps: list[ScoringStep]
    step: ScoringStep | None
    is_finished: bool
    rows: list[ScoringResultRow]
    text: LazyString | None


def build_scoring_view(state: State) -> ScoringSection:
    room = state.settings.room
    routes = select_routes(get_environment(room))
    questions = [
        *((routes[index], None) for index in SCORED_ROUTES),
        *((None, CardPair(a=routes[a], b=routes[b])) for a, b in COMPARED_PAIRS),
    ]
    steps = []
    for number, (route, pair) in enumerate(questions, 1):
        progress = _l("%(step)s of %(all)s", step=number, all=len(questions))
        steps.append(ScoringStep(progress=progress, route=route, pair=pair))
    answers = [press.arg for press in state.get_presses("feel")]
    if len(answers) < len(steps):
        step = steps[len(answers)]
        return ScoringSection(
            room=room, steps=steps, step=step, is_finished=False, rows=[], text=None
        )

    scores, choices = answers[: len(SCORED_ROUTES)], answers[len(SCORED_ROUTES) :]
    score_by_route = dict(zip(SCORED_ROUTES[:-1], scores, strict=False))
    rows, match_count, has_tie = [], 0, False
    for indices, choice in zip(COMPARED_PAIRS, choices, strict=False):
        a, b = (score_by_route[index] for index in indices)
        implied = "A" if a > b else "B" if b > a else None
        match_count += implied == choice
        has_tie |= a == b
        label = implied or _l("a tie")
        rows.append(ScoringResultRow(scores=format_list([a, b]), implied=label, chosen=choice))
    text = join_sentences(
        _l(
            "Your scores pointed to the route you chose in %(matches)s of 3 pairs.",
            matches=match_count,
        ),
        _l("Where your scores tied, they could not say which you liked, though you could.")
        if has_tie
        else None,
        _l("The first and last routes that you scored were the same one."),
        _l("You gave it %(mark)s both times.", mark=scores[0])
        if scores[0] == scores[-1]
        else _l("You gave it %(first)s, then %(last)s.", first=scores[0], last=scores[-1]),
    )
    return ScoringSection(room=room, steps=steps, step=None, is_finished=True, rows=rows, text=text)


class RankableRoute(RouteCard):
    name: str
    rank: LazyString | None
    is_ranked: bool


class CompareRankingSection(TypedDict):
    room: Room
    routes: list[RankableRoute]
    pairs: list[LazyString]
    text: LazyString


def build_ranking_view(state: State) -> CompareRankingSection:
    """Expand the learner's ranking of the four routes into six pairwise comparisons."""
    environment = get_environment(state.settings.room)
    clicks = dict.fromkeys(press.arg for press in state.get_presses("rank"))
    ranked_names = [name for name in clicks if name in ROUTE_NAMES]
    all_names = ranked_names + [name for name in ROUTE_NAMES if name not in ranked_names]
    if len(ranked_names) == len(ROUTE_NAMES) - 1:  # the last rank is implied
        ranked_names = all_names
    ranks = dict(zip(ranked_names, RANK_LABELS, strict=False))
    pairs = [
        _l("%(winner)s beats %(loser)s", winner=a, loser=b)
        for a, b in combinations(all_names, 2)
        if a in ranked_names
    ]
    return CompareRankingSection(
        room=environment.room,
        routes=[
            RankableRoute(**route, name=name, rank=ranks.get(name), is_ranked=name in ranks)
            for name, route in zip(ROUTE_NAMES, select_routes(environment), strict=True)
        ],
        pairs=pairs,
        text=lazy_ngettext("%(n)s pair to learn from", "%(n)s pairs to learn from", len(pairs)),
    )
