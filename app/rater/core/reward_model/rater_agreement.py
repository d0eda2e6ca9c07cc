"""Inter-rater agreement on the pairs that several raters labelled."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from math import comb

from rater.core.task import Pair, Rating

Votes = dict[Pair, Counter[float]]  # by pair, then by label: the number of raters


def get_last_labels(ratings: Iterable[Rating]) -> dict[Pair, float]:
    """Return one rater's last label for each pair, with the pair's items in sorted order."""
    return {(min(a, b), max(a, b)): chose_a if a < b else 1 - chose_a for a, b, chose_a in ratings}


def count_shared_votes(ratings_by_rater: Iterable[Iterable[Rating]]) -> Votes:
    """Count each rater's last label, for the pairs that have at least two raters."""
    votes: Votes = defaultdict(Counter)
    for ratings in ratings_by_rater:
        for pair, chose_a in get_last_labels(ratings).items():
            votes[pair][chose_a] += 1
    return {pair: votes[pair] for pair in sorted(votes) if votes[pair].total() > 1}


def compute_pairwise_agreement(votes: Votes) -> float:
    """Return the probability that two raters of the same pair gave the same label."""
    match_count = sum(comb(n, 2) for counts in votes.values() for n in counts.values())
    return match_count / sum(comb(counts.total(), 2) for counts in votes.values())


def rank_divisive_pairs(votes: Votes) -> list[Pair]:
    """Return the pairs with votes on both sides, by descending product of the two vote counts."""
    products = {pair: counts[0] * counts[1] for pair, counts in votes.items()}
    return sorted(filter(products.get, votes), key=lambda pair: -products[pair])
