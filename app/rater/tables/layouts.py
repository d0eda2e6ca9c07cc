"""Infers the schema of a table of answers. A layout is a valid combination of column roles."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from rater.errors import quote_text
from rater.locales import format_list, lazy_gettext as _l
from rater.tables.answer_table import ColumnsByRole
from rater.tables.cells import MAX_TITLE_ROWS, is_missing, normalize_keyword, normalize_name
from rater.tables.numerals import parse_numeral
from rater.tables.outcomes import is_draw_result
from rater.tables.raw_table import (
    MAX_COLUMNS,
    NumberedRow,
    RawTable,
    SchemaOverrides,
    TableLayoutError,
    TableSchema,
    find_modal_widths,
    infer_separator,
)
from rater.tables.replies import are_option_names
from rater.tables.wide import find_matrix_columns, find_pair_columns

type ColumnNames = Mapping[str, str]  # by role: a heading, a 1-based column number, or "" for none


class AnswerLayout(NamedTuple):
    required_roles: tuple[str, ...]
    optional_roles: tuple[str, ...] = ("draw", "count")


LAYOUTS = (
    AnswerLayout(("a", "b", "winner")),
    AnswerLayout(("winner", "loser")),
    AnswerLayout(("a", "b", "wins_a", "wins_b"), ("ties", "count")),
    AnswerLayout(("a", "b", "chose_a")),
    AnswerLayout(("a", "b", "score_a", "score_b")),
    AnswerLayout(("feature_a", "feature_b", "chose_a")),
    AnswerLayout(("feature_a", "feature_b", "winner")),
    AnswerLayout(("chosen", "rejected")),
    AnswerLayout(("winner", "opponent"), ()),
    AnswerLayout(("loser", "opponent"), ()),
    AnswerLayout(("pair",), ()),
)
ROLES = tuple(dict.fromkeys(chain(*(required + optional for required, optional in LAYOUTS))))
REPEATABLE_ROLES = ("feature_a", "feature_b", "opponent", "pair")

# Recognised headings, as normalised keywords. Those after "|" apply only if none before it match.
_SIDE_HEADINGS = (
    "a/b left/right modela/modelb | player1/player2 playera/playerb team1/team2 teama/teamb "
    "option1/option2 optiona/optionb item1/item2 itema/itemb model1/model2 "
    "player/opponent team/opponent "
    "home/away hometeam/awayteam white/black opcióna/opciónb opçãoa/opçãob 选项a/选项b"
)
_DRAW_HEADINGS = (
    "draw draws drawn tie ties tied isdraw istie winnertie empate empates égalité 平局 تعادل"
)
_HEADINGS_BY_ROLE = {
    "winner": "winner | winnername outcome result choice preferred preference ftr "
    "ganador ganadora vencedor vencedora gagnant gagnante 胜者 胜方 赢家 الفائز",
    "loser": "loser | losername perdedor perdedora perdant perdante 败者 负方 输家 الخاسر",
    "draw": _DRAW_HEADINGS,
    "ties": _DRAW_HEADINGS,
    "count": "count counts weight weights frequency freq times | n votes wins losses games "
    "veces vezes votos fois voix 次数 票数 المرات",
    "wins_a": "winsa awins wins1 win1 winsleft leftwins homewins winnermodela winnera | votesa",
    "wins_b": "winsb bwins wins2 win2 winsright rightwins awaywins winnermodelb winnerb | votesb",
    "score_a": "scorea score1 homescore homegoals",
    "score_b": "scoreb score2 awayscore awaygoals",
    "chose_a": "chosea",
    "chosen": "chosen",
    "rejected": "rejected",
}
_RESULT_HEADING = re.compile("result|outcome|résultat|结果|النتيجة")
_PROMPT_HEADINGS = {*"prompt question instruction input conversations messages".split()}


def infer_answer_schema(
    table: RawTable, overrides: SchemaOverrides | None = None, names: ColumnNames | None = None
) -> TableSchema:
    """Return the most likely schema. Its roles may not form a complete layout."""
    overrides, names = overrides or {}, names or {}
    separator = infer_separator(table, overrides)
    rows = candidates = table.read_first_rows(separator, MAX_TITLE_ROWS)
    if "header" in overrides:
        rows = table.read_first_rows(separator, (overrides["header"] or 0) + 1)
        rows = candidates = [row for row in rows if row[0] == overrides["header"]]
    elif table.first_row_number and names and all(n.isdecimal() or not n for n in names.values()):
        # Columns given by number suggest no header, so accept only a fully recognised one.
        candidates = [row for row in rows if _is_complete(_match_headings(row[1], {}))]

    def score_header(row: NumberedRow) -> tuple[int, bool, bool]:
        matches = {*map(normalize_name, names.values())} & {*map(normalize_name, row[1])} - {""}
        filled_count = sum(bool(cell.strip()) for cell in row[1])
        return len(matches), _is_complete(_match_headings(row[1], names)), filled_count > 1

    if header := max(candidates, key=score_header, default=None):
        columns, width = _infer_columns(table, separator, header, names), len(header[1])
    else:
        rows_within_limit = ((n, cells[:MAX_COLUMNS]) for n, cells in table.scan_rows(separator))
        width = min(find_modal_widths(rows_within_limit), default=0)
        columns = _match_headings([""] * width, names)
    if not _is_complete(columns) and (wide := _find_wide_layout(table, separator, rows, names)):
        header, columns = wide
        width = len(header[1])
    role_by_column = {k: role for role, indices in columns.items() for k in indices}
    roles = tuple(role_by_column.get(k, "") for k in range(width))
    return TableSchema(separator, header and header[0], roles)


def _match_headings(
    headings: list[str], names: ColumnNames, inferred: ColumnsByRole | None = None
) -> ColumnsByRole:
    """Return the columns of the first layout that `headings` complete, or else of the closest."""
    explicit = {role: find_columns(name, headings) for role, name in names.items()}
    explicit_indices = set(chain(*explicit.values()))
    remaining = ["" if k in explicit_indices else heading for k, heading in enumerate(headings)]
    columns = _recognize_headings(remaining) | (inferred or {}) | explicit
    columns = {role: indices for role, indices in columns.items() if indices}

    def score_layout(layout: AnswerLayout) -> tuple[bool, bool, int]:
        allows_explicit = {role for role in explicit if explicit[role]} <= set(chain(*layout))
        match_count = sum(role in columns for role in layout.required_roles)
        is_complete = match_count == len(layout.required_roles)
        return allows_explicit, is_complete, 0 if is_complete else match_count

    allowed_roles = set(chain(*max(LAYOUTS, key=score_layout), explicit))
    return {role: indices for role, indices in columns.items() if role in allowed_roles}


def _infer_columns(
    table: RawTable, separator: str, header: NumberedRow, names: ColumnNames
) -> ColumnsByRole:
    """Assign roles from the headings, then from the values of every row where those are unclear."""
    header_number, headings = header
    keywords = list(map(normalize_keyword, headings))
    columns = _match_headings(headings, names)

    def iterate_column(index: int) -> Iterator[str]:
        for number, cells in table.scan_rows(separator):
            if number > header_number and index < len(cells) and cells != headings:
                yield cells[index]

    def have_shared_name(a: int, b: int) -> bool:
        shared_cells = set(iterate_column(a)) & set(iterate_column(b))
        return any(not is_missing(cell) and not parse_numeral(cell) for cell in shared_cells)

    if not _is_complete(columns) and "a" not in columns:
        pairs = _find_numbered_pairs(_list_unassigned_columns(keywords, columns))
        sides = [{"a": [a], "b": [b]} for a, b in pairs if have_shared_name(a, b)]
        if len(sides) == 1:
            columns = _match_headings(headings, names, sides[0])
    if {"chosen", "rejected"} <= columns.keys() - names.keys():
        cells = chain(iterate_column(columns["chosen"][0]), iterate_column(columns["rejected"][0]))
        if _PROMPT_HEADINGS.isdisjoint(keywords) and are_option_names(cells):
            new_roles = {"chosen": "winner", "rejected": "loser"}
            columns = {new_roles.get(role, role): indices for role, indices in columns.items()}
    if {"winner", "loser"} <= columns.keys() and "draw" not in {*columns, *names}:
        draw_indices = [
            k
            for k, keyword in _list_unassigned_columns(keywords, columns)
            if _RESULT_HEADING.search(keyword) and any(map(is_draw_result, set(iterate_column(k))))
        ]
        if draw_indices:
            columns["draw"] = draw_indices
    return columns


def _list_unassigned_columns(keywords: list[str], columns: ColumnsByRole) -> list[tuple[int, str]]:
    assigned_indices = set(chain(*columns.values()))
    return [(k, keyword) for k, keyword in enumerate(keywords) if k not in assigned_indices]


def _find_numbered_pairs(candidates: list[tuple[int, str]]) -> list[tuple[int, int]]:
    """Return the indices of headings that form a pair, such as school1 and school2."""
    indices = {keyword: k for k, keyword in candidates}
    stems = [keyword[:-1] for keyword in indices if re.fullmatch(r".*\D1", keyword)]
    return [(indices[f"{stem}1"], indices[f"{stem}2"]) for stem in stems if f"{stem}2" in indices]


def _find_wide_layout(
    table: RawTable, separator: str, candidates: list[NumberedRow], names: ColumnNames
) -> tuple[NumberedRow, ColumnsByRole] | None:
    """Return the header and columns of a win matrix, or of a table with a column per pair."""
    if not candidates or len(names) > 1 or names.keys() - {"winner", "loser"}:
        return None
    rows = table.read_first_rows(separator, MAX_COLUMNS + MAX_TITLE_ROWS)  # a matrix is square
    for header in candidates:
        number, headings = header
        if matrix := find_matrix_columns(headings, [cells for n, cells in rows if n > number]):
            label_index, indices = matrix
            is_loser = "loser" in (names or _recognize_headings([headings[label_index]]))
            return header, {"loser" if is_loser else "winner": [label_index], "opponent": indices}
    # A title may also contain "vs", so prefer the row with the most pairs, then the widest.
    header = max(candidates, key=lambda r: (len(find_pair_columns(r[1])), sum(map(bool, r[1]))))
    indices = find_pair_columns(header[1])
    return (header, {"pair": indices}) if indices and not names else None


def find_columns(name: str, headings: list[str]) -> list[int]:
    """Return the indices of the columns headed `name`, or else of the column numbered `name`."""
    key = normalize_name(name)
    indices = [k for k, heading in enumerate(headings) if name and normalize_name(heading) == key]
    return indices or [k for k in range(len(headings)) if name == str(k + 1)]


def _recognize_headings(headings: list[str]) -> ColumnsByRole:
    """Return the columns of every role that has a recognised heading, regardless of layout."""
    keywords = list(map(normalize_keyword, headings))

    def find_indices(*candidates: str) -> list[int]:
        return [k for k, keyword in enumerate(keywords) if keyword in candidates]

    columns: ColumnsByRole = {}
    for role, tiers in _HEADINGS_BY_ROLE.items():
        for tier in tiers.split("|"):
            if role not in columns and (indices := find_indices(*tier.split())):
                columns[role] = indices
    losers = [k for k, keyword in enumerate(keywords) if keyword.endswith("notchosen")]
    winners = find_indices(*(keywords[k].replace("notchosen", "chosen") for k in losers))
    if len(losers) == 1 and winners:
        columns = {"winner": winners, "loser": losers} | columns
    if keywords[:1] == ["n"] and columns["count"] == [0]:  # a leading "n" numbers the rows
        del columns["count"]
    for tier in _SIDE_HEADINGS.split("|"):
        pairs = [pair.split("/") for pair in tier.split() if {*pair.split("/")} <= {*keywords}]
        if pairs and "a" not in columns:
            columns["a"], columns["b"] = (find_indices(*side) for side in zip(*pairs, strict=True))
    if (won := find_indices("won")) and (lost := find_indices("lost")):
        won_role, lost_role = ("wins_a", "wins_b") if "a" in columns else ("winner", "loser")
        columns |= {won_role: won, lost_role: lost}
    keys = list(map(normalize_name, headings))
    b_keys = {k: f"b{key[1:]}" for k, key in enumerate(keys) if key[:2] in ("a_", "a ", "a-")}
    if feature_pairs := {k: keys.index(key) for k, key in b_keys.items() if key in keys}:
        columns |= {"feature_a": list(feature_pairs), "feature_b": list(feature_pairs.values())}
    return columns


def _is_complete(columns: ColumnsByRole) -> bool:
    return any(set(layout.required_roles) <= columns.keys() for layout in LAYOUTS)


def validate_roles(roles: Sequence[str], headings: list[str]) -> ColumnsByRole:
    """Return each role's columns. Raise Misread unless the roles form a layout."""
    columns: ColumnsByRole = {}
    for k, role in enumerate(roles):
        if role:
            columns.setdefault(role, []).append(k)
    for role, indices in columns.items():
        if len(indices) > 1 and role not in REPEATABLE_ROLES:
            both = format_list(quote_text(headings[k] or k + 1) for k in indices[:2])
            name = quote_text(role)
            message = _l("The columns %(both)s have the same role, %(role)s.", both=both, role=name)
            raise TableLayoutError(message)
    if not _is_complete(columns):
        message = _l(
            "It is not clear which columns hold the two options and the winner. "
            "The columns are %(columns)s.",
            columns=format_list(quote_text(h or k, 20) for k, h in enumerate(headings[:12], 1)),
        )
        raise TableLayoutError(message)
    if not any({*required} <= {*columns} <= {*required, *extra} for required, extra in LAYOUTS):
        names = format_list(map(quote_text, columns))
        message = _l("The roles %(roles)s do not go together in one table.", roles=names)
        raise TableLayoutError(message)
    if len(columns.get("feature_a", ())) != len(columns.get("feature_b", ())):
        raise TableLayoutError(_l("Each side needs the same number of feature columns."))
    return columns
