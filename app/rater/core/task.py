"""The interface between a task and the task-independent code that rates, fits and encodes items.

An item is one thing to rate. It is identified by a short string, which is stored and never changes.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Protocol

from rater.core.reward_model.bradley_terry import Comparison, Features
from rater.core.reward_model.pair_selection import generate_seeded_pairs

Pair = tuple[str, str]
Rating = tuple[str, str, float]  # (item a, item b, chose_a)
Comparisons = tuple[Comparison, ...]
Digit = tuple[int, int]  # (value, base) in a mixed-radix number


class Task(Protocol):
    @property
    def tag(self) -> str:
        """The string that distinguishes this task's class codes from those of other tasks."""

    def get_features(self, item: str) -> Features:
        """Return the reward model's input. Raise KeyError or ValueError for an unknown item."""

    def get_seeded_pair(self, seed: int, index: int) -> Pair:
        """Return a pair of an infinite sequence, which class codes require never to change."""

    def encode_item(self, item: str) -> list[Digit]:
        """Return the item's digits in a class code."""

    def decode_item(self, read_digit: Callable[[int], int]) -> str:
        """Invert `encode_item`. `read_digit(base)` consumes and returns the next digit."""


def build_comparisons(task: Task, ratings: Iterable[Rating]) -> Comparisons:
    get_features = task.get_features
    return tuple([(get_features(a), get_features(b), chose_a) for a, b, chose_a in ratings])


class FiniteTask:
    """A task whose items can all be listed."""

    def __init__(self, tag: str, items: Mapping[str, Features]) -> None:
        self.tag, self.items, self.names = tag, items, list(items)
        self._sequences: dict[int, tuple[list[Pair], Iterator[tuple[int, int]]]] = {}

    def get_features(self, item: str) -> Features:
        return self.items[item]

    def get_seeded_pair(self, seed: int, index: int) -> Pair:
        if seed not in self._sequences:
            self._sequences[seed] = [], generate_seeded_pairs(list(self.items.values()), seed)
        cached_pairs, generator = self._sequences[seed]
        while len(cached_pairs) <= index:
            a, b = next(generator)
            cached_pairs.append((self.names[a], self.names[b]))
        return cached_pairs[index]

    def encode_item(self, item: str) -> list[Digit]:
        return [(self.names.index(item), len(self.names))]

    def decode_item(self, read_digit: Callable[[int], int]) -> str:
        return self.names[read_digit(len(self.names))]
