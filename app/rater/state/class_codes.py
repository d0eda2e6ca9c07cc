"""Encodes one learner's answers as a short string with a checksum, and decodes it.

A code is "R", a format number, and one mixed-radix integer in Crockford's base 32, in groups of
five. From its least significant digit, the integer holds the checksum, the task's tag, the
learner's tag and the seed. A rating list has one digit per pair of the task's seeded sequence.

Format 1 continues with one rating list. Format 2, the class code, continues with the revision,
the answers to both assessments, and two length-prefixed lists: the task's ratings and the reply
ratings. Format 3 is format 2 with a length-prefixed UTF-8 name just after the checksum.
"""

import re
from binascii import crc32
from collections.abc import Sequence
from typing import NamedTuple

from rater.core.chatbot.task import ReplyTask
from rater.core.task import Digit, Rating, Task
from rater.errors import UserError
from rater.locales import format_number, lazy_gettext as _l
from rater.state.settings import MAX_SEED

MAX_LENGTH = 20_000
MAX_NAME_LENGTH = 60  # characters
QUESTION_COUNT, OPTION_COUNT = 5, 4  # per assessment, and per question
_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_TO_BASE_32 = str.maketrans(_ALPHABET + "OIL", "0123456789abcdefghijklmnopqrstuv011", "-")
_FORMATS = {"1": 1, "I": 1, "L": 1, "2": 2, "3": 3}
_CHECKSUM_MODULUS = 1_048_573  # a prime: detects any one wrong character or adjacent swap
_TASK_BASE, _LEARNER_BASE = 2**20, 2**30
_CHOICES = (1.0, 0.0, 0.5)
# A rating digit is an index into _CHOICES, a skipped pair, or a pair outside the sequence.
_SKIPPED_PAIR, _EXPLICIT_PAIR, _RATING_BASE = 3, 4, 5
_MISTYPED_MESSAGE = _l("The code is mistyped or cut short.")


class TaskMismatchError(UserError):
    """The code is valid, but belongs to another task."""


class ClassCodeFields(NamedTuple):
    """The fields that format 2 adds to format 1."""

    revision: int = 0  # increases with each of a learner's edits
    replies: Sequence[Rating] = ()
    before: Sequence[int] = ()  # option indices in the pre-test; empty until it is submitted
    after: Sequence[int] = ()  # the same for the post-test


class DecodedCode(NamedTuple):
    learner_id: int
    seed: int
    ratings: list[Rating]
    next_index: int  # the index of the first unused pair in the seeded sequence
    class_fields: ClassCodeFields = ClassCodeFields()
    name: str = ""


def _compute_task_tag(task: Task) -> int:
    return crc32(task.tag.encode()) % _TASK_BASE


def _compute_checksum(code_format: int, value: int) -> int:
    """The checksum includes `code_format`, so a mistyped format number is detected."""
    return (value + code_format - 1) % _CHECKSUM_MODULUS


def encode_code(
    task: Task,
    seed: int,
    learner_id: str,
    ratings: Sequence[Rating],
    class_fields: ClassCodeFields | None = None,
) -> str:
    """Return a format 2 code if `class_fields` is passed, and otherwise a format 1 code."""
    learner_tag = crc32(learner_id.encode()) % _LEARNER_BASE
    digits = [(_compute_task_tag(task), _TASK_BASE), (learner_tag, _LEARNER_BASE)]
    digits += [(1, 2), (seed, MAX_SEED + 1)] if seed else [(0, 2)]
    if class_fields:
        digits += _encode_count(class_fields.revision)
        for options in (class_fields.before, class_fields.after):
            digits += [(bool(options), 2), *[(option, OPTION_COUNT) for option in options]]
        for list_task, rating_list in ((task, ratings), (ReplyTask(), class_fields.replies)):
            digits += _encode_count(len(rating_list))
            digits += _encode_ratings(list_task, seed, rating_list)
    else:
        digits += _encode_ratings(task, seed, ratings)
    return _format_code(2 if class_fields else 1, digits)


def replace_name(code: str, name: str) -> str:
    """Return the class code with `name` in it (format 3), or with none if `name` is empty."""
    reader = _CodeReader(code)
    if reader.code_format == 1 or reader.name == name:
        return code
    encoded = name[:MAX_NAME_LENGTH].encode("utf-8", "replace")
    if not encoded:
        return _format_code(2, [], reader.value)
    digits = _encode_count(len(encoded)) + [(byte, 256) for byte in encoded]
    return _format_code(3, digits, reader.value)


def remove_name(text: str) -> str:
    """Return `text` without its name if it is a valid code, and otherwise unchanged."""
    return replace_name(text, "") if is_valid_code(text) else text


def _format_code(code_format: int, digits: Sequence[Digit], value: int = 1) -> str:
    """`value` is the part more significant than `digits`. Its leading 1 marks the end."""
    for digit, base in reversed(digits):
        value = value * base + digit
    bits = f"{value << 20 | _compute_checksum(code_format, value):b}"
    bits = bits.zfill(len(bits) + -len(bits) % 5)
    text = "".join(_ALPHABET[int(bits[i : i + 5], 2)] for i in range(0, len(bits), 5))
    return "-".join([f"R{code_format}", *(text[i : i + 5] for i in range(0, len(text), 5))])


def _encode_count(count: int) -> list[Digit]:
    """Encode a varint: base-32 digits, lowest first, each followed by a continuation bit."""
    high, low = divmod(count, 32)
    return [(low, 32), (1, 2), *_encode_count(high)] if high else [(low, 32), (0, 2)]


def _encode_ratings(task: Task, seed: int, ratings: Sequence[Rating]) -> list[Digit]:
    digits: list[Digit] = []
    next_index = 0
    for a, b, chose_a in ratings:
        choice = _CHOICES.index(chose_a)
        for skip_count in range(20):
            if task.get_seeded_pair(seed, next_index + skip_count) == (a, b):
                digits += [(_SKIPPED_PAIR, _RATING_BASE)] * skip_count + [(choice, _RATING_BASE)]
                next_index += skip_count + 1
                break
        else:
            digits += [(_EXPLICIT_PAIR, _RATING_BASE), *task.encode_item(a), *task.encode_item(b)]
            digits += [(choice, len(_CHOICES))]
    return digits


class _CodeReader:
    """Verifies a code's checksum, and then reads its digits from the least significant."""

    def __init__(self, text: str) -> None:
        if len(text) > MAX_LENGTH:
            limit = format_number(MAX_LENGTH)
            raise UserError(
                _l("The code is longer than the limit of %(limit)s characters.", limit=limit)
            )
        match = re.fullmatch(r"R([1-9IL])-?([0-9A-TV-Z][0-9A-TV-Z-]*)", text.strip().upper())
        if not match:
            raise UserError(_MISTYPED_MESSAGE)
        if match[1] not in _FORMATS:
            raise UserError(
                _l("The code is mistyped, or comes from a newer version of this lesson.")
            )
        self.code_format = _FORMATS[match[1]]
        self.value, checksum = divmod(int(match[2].translate(_TO_BASE_32), 32), 2**20)
        if _compute_checksum(self.code_format, self.value) != checksum:
            raise UserError(_MISTYPED_MESSAGE)
        byte_count = self.read_count() if self.code_format == 3 else 0
        encoded_name = bytes(self.read_digit(256) for _ in range(byte_count))
        self.name = encoded_name.decode("utf-8", "replace")[:MAX_NAME_LENGTH]
        if self.value < _TASK_BASE * _LEARNER_BASE:
            raise UserError(_MISTYPED_MESSAGE)

    def read_digit(self, base: int) -> int:
        self.value, digit = divmod(self.value, base)
        if not self.value:
            raise UserError(_MISTYPED_MESSAGE)
        return digit

    def read_count(self) -> int:
        count, unit = self.read_digit(32), 32
        while self.read_digit(2):
            count, unit = count + unit * self.read_digit(32), unit * 32
        return count

    def read_options(self) -> list[int]:
        return [self.read_digit(OPTION_COUNT) for _ in range(QUESTION_COUNT * self.read_digit(2))]

    def read_ratings(self, task: Task, seed: int) -> tuple[list[Rating], int]:
        """Return the next rating list, and the index of the first pair that it did not use."""
        count = self.read_count() if self.code_format > 1 else None
        ratings: list[Rating] = []
        next_index = 0
        while self.value > 1 if count is None else len(ratings) < count:
            digit = self.read_digit(_RATING_BASE)
            if digit == _EXPLICIT_PAIR:
                a, b = task.decode_item(self.read_digit), task.decode_item(self.read_digit)
                ratings.append((a, b, _CHOICES[self.read_digit(len(_CHOICES))]))
                continue
            if digit != _SKIPPED_PAIR:
                ratings.append((*task.get_seeded_pair(seed, next_index), _CHOICES[digit]))
            next_index += 1
        return ratings, next_index


def is_valid_code(text: str) -> bool:
    """Return whether `text` has a known format and a correct checksum, for any task."""
    try:
        _CodeReader(text)
    except UserError:
        return False
    return True


def matches_task(task: Task, code: str) -> bool:
    return read_task_tag(code) == _compute_task_tag(task)


def read_task_tag(code: str) -> int:
    """Return the tag that identifies a valid code's task."""
    return _CodeReader(code).read_digit(_TASK_BASE)


def read_learner_name(code: str) -> str:
    """Return the name in a valid code of any task, or "" if it has none."""
    return _CodeReader(code).name


def read_learner_tag(code: str) -> int:
    """Return the learner's random tag from a valid code of any task."""
    reader = _CodeReader(code)
    reader.read_digit(_TASK_BASE)
    return reader.read_digit(_LEARNER_BASE)


def decode_code(task: Task, text: str) -> DecodedCode:
    """Decode `text`, ignoring case and hyphens, and reading O as 0 and I or L as 1."""
    reader = _CodeReader(text)
    if reader.read_digit(_TASK_BASE) != _compute_task_tag(task):
        raise TaskMismatchError(_l("The code comes from another room."))
    learner_tag = reader.read_digit(_LEARNER_BASE)
    seed = reader.read_digit(MAX_SEED + 1) if reader.read_digit(2) else 0
    if reader.code_format == 1:
        return DecodedCode(learner_tag, seed, *reader.read_ratings(task, seed))
    revision, before, after = reader.read_count(), reader.read_options(), reader.read_options()
    ratings, next_index = reader.read_ratings(task, seed)
    replies, _ = reader.read_ratings(ReplyTask(), seed)
    class_fields = ClassCodeFields(revision, replies, before, after)
    return DecodedCode(learner_tag, seed, ratings, next_index, class_fields, reader.name)
