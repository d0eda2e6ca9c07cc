"""Argument checks. Each returns plain Python values, or raises a ValueError that names `name`."""

from collections.abc import Iterable, Sequence
from math import isfinite
from operator import index

_NON_SEQUENCES = (dict, set, frozenset, bytes)


def check_number(value: float, name: str) -> float:
    try:
        if isfinite(value):
            return float(value)
    except TypeError, OverflowError:
        pass
    raise ValueError(f"{name} must be a finite number, not {value!r}")


def check_numbers(values: Iterable[float], name: str) -> tuple[float, ...]:
    """Convert to finite ints and floats: types such as NumPy's uint8 wrap around if subtracted."""
    try:
        if not isinstance(values, _NON_SEQUENCES) and all(map(isfinite, items := tuple(values))):
            return tuple([value if type(value) is int else float(value) for value in items])
    except TypeError, OverflowError:
        pass
    raise ValueError(f"{name} must be a list of finite numbers, not {values!r}")


def check_iterable[T](values: Iterable[T], name: str) -> list[T]:
    try:
        iterator = iter(values)
    except TypeError:
        raise ValueError(f"{name} must be a list, not {values!r}") from None
    return list(iterator)


def check_non_negative_int(value: int, name: str) -> int:
    try:
        if (integer := index(value)) >= 0:
            return integer
    except TypeError:
        pass
    raise ValueError(f"{name} must be a non-negative integer, not {value!r}")


def check_index_pairs(pairs: Iterable[Sequence[int]], name: str, count: int) -> list[list[int]]:
    try:
        indices = [[index(value) for value in pair] for pair in pairs]
        if all(len(pair) == 2 and min(pair) >= 0 and max(pair) < count for pair in indices):
            return indices
    except TypeError:
        pass
    raise ValueError(f"{name} must hold pairs of indices below {count}, not {pairs!r}")


def check_feature_rows(items: Iterable[Iterable[float]]) -> list[tuple[float, ...]]:
    rows = [check_numbers(features, "features") for features in check_iterable(items, "features")]
    if len(lengths := sorted(set(map(len, rows)))) > 1:
        raise ValueError(f"all items need the same number of features, not {lengths}")
    return rows


def zip_features(
    values: Iterable[float], name: str, features: Iterable[float]
) -> zip[tuple[float, float]]:
    left, right = check_numbers(values, name), check_numbers(features, "features")
    if len(left) != len(right):
        raise ValueError(
            f"{name} and features need the same number of values, not {len(left)} and {len(right)}"
        )
    return zip(left, right, strict=True)


def check_comparisons(
    comparisons: Iterable[tuple[Sequence[float], Sequence[float], float]],
) -> list[tuple[tuple[float, ...], tuple[float, ...], float]]:
    items: list[Sequence[float]] = []
    labels = []
    for comparison in check_iterable(comparisons, "comparisons"):
        try:
            feats_a, feats_b, chose_a = comparison
        except TypeError, ValueError:
            raise ValueError(
                f"a comparison is (feats_a, feats_b, chose_a), not {comparison!r}"
            ) from None
        items += feats_a, feats_b
        if (label := check_number(chose_a, "chose_a")) not in (0, 0.5, 1):
            raise ValueError(f"chose_a must be 1 for A, 0 for B or 0.5 for a tie, not {chose_a!r}")
        labels.append(label)
    features = check_feature_rows(items)
    return list(zip(features[::2], features[1::2], labels, strict=True))
