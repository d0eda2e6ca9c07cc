"""Builds a queue of upcoming pairs, so the shim can show the next without waiting for Python."""

from collections.abc import Callable, Sequence
from typing import TypedDict

from rater.core.task import Pair
from rater.state.ratings import RatingList

QUEUE_LENGTH = 64


class CardPair[Card](TypedDict):
    a: Card
    b: Card


class PairQueue[Card](TypedDict):
    stream: str
    start: int  # the index of pairs[0] in the seeded sequence
    is_adaptive: bool  # if so, there is one pair, chosen from the answers and not the sequence
    pairs: Sequence[Pair]
    cards: dict[str, Card]


class PairQueueView[Card](TypedDict):
    """The base of a rating view. The shim computes `current_pair` and `waiting` from `queue`."""

    queue: PairQueue[Card]
    current_pair: CardPair[Card] | None
    waiting: bool


def build_queue_view[Card](
    ratings: RatingList,
    pairs: Sequence[Pair],
    build_card: Callable[[str], Card],
    is_adaptive: bool = False,
) -> PairQueueView[Card]:
    cards = {item: build_card(item) for pair in pairs for item in pair}
    queue = PairQueue(
        stream=ratings.stream,
        start=ratings.next_index,
        is_adaptive=is_adaptive,
        pairs=pairs,
        cards=cards,
    )
    return PairQueueView(queue=queue, current_pair=None, waiting=True)
