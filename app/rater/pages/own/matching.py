"""Decides whether a name, or a whole table, is a corrected version of an earlier one."""

import re
from collections.abc import Set
from difflib import get_close_matches

from rater.tables.cells import normalize_name
from rater.tables.options import OptionSet

_MIN_SIMILARITY = 0.75  # difflib's ratio for two spellings of one name
_MAX_RESPELLINGS = 10  # bounds the fuzzy matching, which is quadratic


def find_respelling(key: str, candidates: list[str]) -> str:
    """Return the only candidate that resembles `key` and has the same numbers in it, or ""."""
    numbers = re.findall(r"\d+", key)
    same_numbers = [other for other in candidates if re.findall(r"\d+", other) == numbers]
    matches = get_close_matches(key, same_numbers, 2, _MIN_SIMILARITY)
    return matches[0] if len(matches) == 1 else ""


def compute_name_overlap(old_keys: Set[str], new_keys: Set[str]) -> float:
    """Return the share of the smaller set that is in both, counting corrected spellings."""
    added_keys = sorted(new_keys - old_keys)
    removed_keys = sorted(old_keys - new_keys)[:_MAX_RESPELLINGS]
    respelled_keys = {find_respelling(key, added_keys) for key in removed_keys} - {""}
    return (len(old_keys & new_keys) + len(respelled_keys)) / min(len(old_keys), len(new_keys))


def have_unrelated_features(old: OptionSet, new: OptionSet) -> bool:
    """Return True if both tables have features, but share no heading and no column of values."""
    return (
        bool(old.features and new.features)
        and set(map(normalize_name, old.features)).isdisjoint(map(normalize_name, new.features))
        and set(zip(*old.values, strict=True)).isdisjoint(zip(*new.values, strict=True))
    )
