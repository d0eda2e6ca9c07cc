"""Extracts students' names and codes from tables in pasted text, and discards other columns."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rater.pages.classroom import moodle
from rater.pages.classroom.code_parser import CodeMatch, find_codes, validate_length
from rater.state.class_codes import read_learner_tag
from rater.tables.cells import MAX_BYTES, clean_cell, normalize_keyword

_STORAGE_VERSION = 1
_DELIMITERS = "\t,;|"
_MAX_NAME_LENGTH = 100
_HEADINGS = {
    "full": "full name, your full name, nombre completo, nombre y apellidos, nombre y apellido, "
    "nome completo, nom complet, nom et prénom, prénom et nom, 姓名, 学生姓名, الاسم الكامل",
    "first": "first name, given name, forename, primeiro nome, prénom, 名, الاسم الأول",
    "last": "last name, surname, family name, apellido, apellidos, sobrenome, nom de famille, "
    "姓, 姓氏, اسم العائلة, الاسم الأخير, اللقب",
    # The whole name, or the missing part when the table also has a "first" or a "last" column.
    "generic": "name, names, your name, what is your name, what's your name, pupil name, "
    "student name, pupil, student, nombre, tu nombre, estudiante, alumno, nome, seu nome, aluno, "
    "estudante, nom, ton nom, votre nom, élève, 名字, 学生, الاسم, اسم الطالب",
}
_ROLES = {
    normalize_keyword(word): role for role, words in _HEADINGS.items() for word in words.split(",")
}


class Identity(NamedTuple):
    """Stored as a JSON array, so the order of the fields is part of the storage format."""

    name: str
    latest_id: int  # the learner id of the same student's latest LMS attempt, or else this id


type Identities = dict[int, Identity]  # by learner id


class _TableEntry(NamedTuple):
    name: str
    matches: list[CodeMatch]  # the latest attempt's code is last


class TableExtraction(NamedTuple):
    text: str  # the input, with each table replaced by its codes, one per line
    identities: Identities
    table_lines: list[str]  # the lines that replaced tables
    pending_names: set[str]  # the names in rows that have a mistyped code


def serialize_identities(identities: Identities) -> str:
    return json.dumps({"version": _STORAGE_VERSION, "learners": identities}, ensure_ascii=False)


def parse_identities(text: str) -> Identities:
    """Return the stored identities, or an empty dict if `text` is empty or malformed."""
    try:
        return {
            int(learner_id): Identity(str(name), int(latest_id))
            for learner_id, (name, latest_id) in json.loads(text)["learners"].items()
        }
    except ValueError, TypeError, LookupError, AttributeError:
        return {}


def extract_tables(text: str) -> TableExtraction:
    """Reduce each table in `text` that has a name column to its codes and identities."""
    validate_length(text)
    csv.field_size_limit(2 * MAX_BYTES)
    lines = re.split(r"\r\n?|\n", text)
    blocks: list[str | _TableEntry] = []
    index = 0
    while index < len(lines):
        entries, line_count = _read_table(lines, index)
        blocks += entries or lines[index : index + line_count]
        index += line_count
    plain_lines = {block for block in blocks if isinstance(block, str)}
    output_lines, table_lines, entries = [], [], []
    for block in blocks:
        if isinstance(block, str):
            output_lines.append(block)
            continue
        entries.append(block)
        table_lines += (entry_lines := _format_entry(block))
        # Importing a table again must not repeat its codes.
        output_lines += [line for line in entry_lines if line not in plain_lines]
    pending_names = {
        name for name, matches in entries if name and not all(m.is_valid for m in matches)
    }
    identities = _collect_identities(entries)
    return TableExtraction("\n".join(output_lines), identities, table_lines, pending_names)


def resolve_pending_names(text: str, pending_names: set[str]) -> tuple[Identities, set[str]]:
    """Return the identities of corrected "name: code" lines, and the names that remain pending.

    Only `pending_names`, which came from tables, are matched, so chat text never supplies a name.
    """
    entries, uncorrected_names = [], set()
    for line in text.split("\n"):
        prefix, _, code_text = line.rpartition(":")
        if (name := prefix.strip()) not in pending_names:
            continue
        matches = find_codes(code_text)
        if len(_list_learner_ids(matches)) == 1:
            entries.append(_TableEntry(name, matches))
        else:
            uncorrected_names.add(name)
    corrected_names = {entry.name for entry in entries} - uncorrected_names
    return _collect_identities(entries), pending_names - corrected_names


def _format_entry(entry: _TableEntry) -> list[str]:
    """A missing or mistyped code keeps its name, so that the teacher can see whose it is."""
    lines = [code if is_valid else f"{entry.name}: {code}" for code, is_valid, _ in entry.matches]
    return lines or ([entry.name] if entry.name else [])


def _list_learner_ids(matches: Sequence[CodeMatch]) -> list[int]:
    return [read_learner_tag(match.code) for match in matches if match.is_valid]


def _collect_identities(entries: Sequence[_TableEntry]) -> Identities:
    """A code that is listed under several names gets all of them, joined by slashes."""
    names: dict[int, dict[str, None]] = {}  # an ordered set per learner id
    identities: Identities = {}
    for name, matches in entries:
        learner_ids = _list_learner_ids(matches) if name else []
        for learner_id in learner_ids:
            names.setdefault(learner_id, {})[name] = None
            identities[learner_id] = Identity(" / ".join(names[learner_id]), learner_ids[-1])
    return identities


def _parse_rows(
    lines: Sequence[str], start: int, delimiter: str
) -> Iterator[tuple[list[str], int]]:
    """Yield each row from `lines[start]` on, with the number of lines consumed so far."""
    remaining = (lines[index] + "\n" for index in range(start, len(lines)))
    reader = csv.reader(remaining, delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        yield cells, reader.line_num


def _is_header(cells: Sequence[str]) -> bool:
    has_names = len(cells) > 1 and (_find_name_columns(cells) or moodle.find_attempt_column(cells))
    return bool(has_names) and not find_codes("\t".join(cells))


def _read_table(lines: Sequence[str], start: int) -> tuple[list[_TableEntry], int]:
    """Return the entries and the line count of the table at `lines[start]`, or ([], 1).

    A table ends at an empty line, another header, or a code that has no other cell beside it.
    """
    for delimiter in _DELIMITERS:
        if delimiter not in lines[start]:
            continue
        header, _ = next(_parse_rows([lines[start]], 0, delimiter))
        if not _is_header(header):
            continue
        parsed = _parse_rows(lines, start, delimiter)
        header, line_count = next(parsed)
        rows = []
        for cells, end in parsed:
            if not cells or _is_header(cells) or (len(cells) == 1 and find_codes(cells[0])):
                break
            rows.append(cells)
            line_count = end
        entries = _read_report(header, rows) or _read_named_rows(header, rows)
        # Without tabs or a valid code, the text may be chat or an incomplete table.
        if delimiter == "\t" or any(_list_learner_ids(entry.matches) for entry in entries):
            return entries, line_count
    return [], 1


def _read_report(header: Sequence[str], rows: Sequence[list[str]]) -> list[_TableEntry]:
    """Return the entries of a Moodle report, or [] if the table is not one."""
    column = moodle.find_attempt_column(header)
    rows = [cells for cells in rows if any(map(clean_cell, cells[1:]))]
    if column is None or not all(moodle.is_report_row(cells, column) for cells in rows):
        return []
    entries = []
    for attempts in moodle.group_attempts(rows, column):
        responses = (moodle.read_responses(cells, column) for cells in attempts)
        matches = [match for response in responses for match in find_codes(response)]
        entries.append(_TableEntry(clean_cell(attempts[0][0])[:_MAX_NAME_LENGTH], matches))
    return entries


def _read_named_rows(header: Sequence[str], rows: Sequence[list[str]]) -> list[_TableEntry]:
    """A row gives no name if its cells have shifted, or if it has codes of several learners."""
    if not (roles := _find_name_columns(header)):
        return []
    entries = []
    for cells in rows:
        name, matches = _read_name(cells, roles), find_codes(" | ".join(cells))
        is_shifted = any(map(clean_cell, cells[len(header) :])) or find_codes(name)
        if is_shifted or len(set(_list_learner_ids(matches))) > 1:
            name = ""
        entries.append(_TableEntry(name[:_MAX_NAME_LENGTH], matches))
    return entries


def _find_name_columns(header: Sequence[str]) -> dict[int, str]:
    """Return the role (a key of _HEADINGS) of each name column, by column index."""
    words = (normalize_keyword(cell).strip("?*") for cell in header)
    return {index: _ROLES[word] for index, word in enumerate(words) if word in _ROLES}


def _read_name(cells: Sequence[str], roles: dict[int, str]) -> str:
    """Return a row's name. First and last names are joined in the table's column order."""
    indices = {
        role: index
        for index, role in reversed(roles.items())
        if index < len(cells) and clean_cell(cells[index])
    }
    parts = {indices.get(role, indices.get("generic")) for role in ("first", "last")}
    selected = {indices["full"]} if "full" in indices else parts
    return clean_cell(" ".join(cell for index, cell in enumerate(cells) if index in selected))
