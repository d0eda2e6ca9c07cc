"""Builds the roster from pasted text: the class's room, and each student's latest code."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote_plus

from rater.core.gridworld.rooms import ROOMS, Room
from rater.errors import UserError, quote_text
from rater.locales import LazyString, format_list, lazy_gettext as _l, lazy_ngettext
from rater.pages.classroom.code_parser import CodeMatch, find_codes
from rater.pages.classroom.name_tables import Identities, extract_tables
from rater.pages.common.route_environment import RouteEnvironment, get_environment
from rater.state.class_codes import (
    DecodedCode,
    decode_code,
    matches_task,
    read_learner_name,
    read_learner_tag,
    read_task_tag,
)
from rater.state.room_format import parse_room
from rater.tables.cells import clean_cell

MAX_LINKED_ROOMS = 20
MAX_LISTED_LINES = 20
MAX_EXCERPT_LENGTH = 30
_ROOM_IN_LINK = re.compile(
    r"(?:\.html|/)\?(?:[^\s?]*[&;])?room=([a-z]+(?=\.?(?:$|[^\w.%-]))|[\w.%+-]+)"
)


class Student(NamedTuple):
    label: str  # the last characters of the code, by which students can find themselves
    name: str  # from a table, or else from a code; may be empty
    code: DecodedCode
    first_line: int


class Roster(NamedTuple):
    environment: RouteEnvironment
    students: list[Student]  # sorted by learner id, so the order of the input has no effect
    warnings: list[LazyString]  # about ignored input


class _Submission(NamedTuple):
    code: DecodedCode
    text: str
    line: int
    source: str | LazyString  # identifies the line in warnings


def read_roster(
    environment: RouteEnvironment, text: str, identities: Identities, room_links: str
) -> Roster:
    """The codes may override `environment` with a built-in room, or one that a link names."""
    matches = find_codes(text)
    identities = identities | extract_tables(text).identities  # older drafts hold whole tables
    rooms = [*_find_rooms(text), *_find_rooms(room_links), environment.room, *ROOMS.values()]
    environment = _infer_environment(rooms, matches) or environment

    line_warnings: list[tuple[int, LazyString]] = []
    by_learner: dict[int, list[_Submission]] = {}
    for match, source in zip(matches, _describe_sources(text, matches, identities), strict=True):
        line = match.line_numbers[0]
        try:
            code = decode_code(environment, match.code)
            submission = _Submission(code, match.code, line, source)
            by_learner.setdefault(code.learner_id, []).append(submission)
        except UserError as error:
            message = _l(
                "Line %(line)s: %(problem)s", line=_format_line(line, source), problem=error.message
            )
            line_warnings.append((line, message))
    # Each LMS attempt has its own learner id. Merge a student's attempts under the latest id.
    for learner_id, (_, latest_id) in identities.items():
        if latest_id != learner_id and {learner_id, latest_id} <= by_learner.keys():
            by_learner[latest_id] += by_learner.pop(learner_id)

    students = []
    for learner_id, submissions in sorted(by_learner.items()):
        latest = _select_latest([s for s in submissions if s.code.learner_id == learner_id])
        line_warnings += [
            (s.line, _describe_duplicate(s, latest)) for s in submissions if s is not latest
        ]
        names = [identities[learner_id].name] if learner_id in identities else []
        names += [s.code.name for s in (latest, *reversed(submissions))]
        name = next(filter(None, map(clean_cell, names)), "")
        label = "…" + latest.text.upper().replace("-", "")[-4:]
        students.append(Student(label, name, latest.code, min(s.line for s in submissions)))

    # Summaries come first, because the page collapses the end of a long list.
    warnings = _describe_other_rooms(environment, matches) + _describe_unused_lines(text, matches)
    warnings += [message for _, message in sorted(line_warnings, key=lambda item: item[0])]
    return Roster(environment, students, warnings)


def _find_rooms(text: str) -> list[Room]:
    """Return the rooms that links in `text` name. Truncated and unrelated links are skipped."""
    rooms = []
    for parameter in list(dict.fromkeys(_ROOM_IN_LINK.findall(text)))[:MAX_LINKED_ROOMS]:
        with suppress(UserError):
            rooms.append(parse_room(unquote_plus(parameter)))
    return rooms


def _infer_environment(rooms: list[Room], matches: list[CodeMatch]) -> RouteEnvironment | None:
    """Return the environment that most codes belong to: the first on a tie, or None if none do."""
    codes = [match.code for match in matches if match.is_valid]
    best_environment, best_count, remaining_count = None, 0, len(codes)
    for room in dict.fromkeys(rooms):
        if remaining_count <= best_count:
            break
        with suppress(UserError):
            environment = get_environment(room)
            count = sum(matches_task(environment, code) for code in codes)
            remaining_count -= count
            if count > best_count:
                best_environment, best_count = environment, count
    return best_environment


def _select_latest(submissions: Sequence[_Submission]) -> _Submission:
    """Order by revision (0 in format 1), rating count, then line. Of equal codes, use the first."""
    codes = [submission.code for submission in submissions]
    latest = max(reversed(codes), key=lambda code: (code.class_fields.revision, len(code.ratings)))
    return submissions[codes.index(latest)]


def _describe_sources(
    text: str, matches: Sequence[CodeMatch], identities: Identities
) -> list[str | LazyString]:
    """Return each match's student name, else its quoted line (its code, on a shared line)."""
    lines = text.split("\n")
    match_counts = Counter(match.line_numbers[0] for match in matches)
    sources: list[str | LazyString] = []
    for code, is_valid, (line, *_) in matches:
        name = ""
        if is_valid:
            identity = identities.get(read_learner_tag(code))
            name = clean_cell(identity.name if identity else read_learner_name(code))
        sources.append(name or _quote_excerpt(lines[line - 1] if match_counts[line] == 1 else code))
    return sources


def _quote_excerpt(text: str) -> LazyString:
    return quote_text(text.strip(), MAX_EXCERPT_LENGTH)


def _format_line(line: int, source: str | LazyString) -> LazyString:
    return _l("%(line)s (%(name)s)", line=line, name=source)


def _describe_other_rooms(
    environment: RouteEnvironment, matches: Sequence[CodeMatch]
) -> list[LazyString]:
    """Return advice on the codes that do not belong to `environment`, if there are any."""
    codes = [match.code for match in matches if match.is_valid]
    other_counts = Counter(read_task_tag(c) for c in codes if not matches_task(environment, c))
    if not other_counts:
        return []
    # A link changes the inferred room only if that room has the most codes.
    if max(other_counts.values()) > len(codes) - other_counts.total():
        return [_l("To switch to the room that the class used, paste its link here too.")]
    return [
        _l(
            "A class has one room, so codes from another room need a separate class. Enter a new "
            "class name on the Teach page, follow its link to the class page, and paste them there."
        )
    ]


def _describe_duplicate(duplicate: _Submission, latest: _Submission) -> LazyString:
    line, latest_line = (_format_line(s.line, s.source) for s in (duplicate, latest))
    if duplicate.code == latest.code:
        return _l(
            "Line %(line)s is a duplicate: the same code as line %(kept)s, which is used.",
            line=line,
            kept=latest_line,
        )
    return _l(
        "Line %(line)s is a duplicate: an earlier code from the pupil on line %(kept)s, "
        "which is used.",
        line=line,
        kept=latest_line,
    )


def _describe_unused_lines(text: str, matches: Sequence[CodeMatch]) -> list[LazyString]:
    used = {number for match in matches for number in match.line_numbers}
    unused = [
        _format_line(number, _quote_excerpt(line))
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip() and number not in used and not _ROOM_IN_LINK.search(line)
    ]
    ellipsis = ["…"] if len(unused) > MAX_LISTED_LINES else []
    lines = format_list([*unused[:MAX_LISTED_LINES], *ellipsis], conjunction=False)
    message = lazy_ngettext(
        "%(n)s line had no code: %(lines)s.",
        "%(n)s lines had no code: %(lines)s.",
        len(unused),
        lines=lines,
    )
    return [message] if unused else []
