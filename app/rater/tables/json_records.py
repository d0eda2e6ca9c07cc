"""Converts JSON and JSON Lines to a table with a row per record and a column per key."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from rater.errors import UserError, quote_text
from rater.locales import format_number, lazy_gettext as _l
from rater.tables.cells import MAX_TITLE_ROWS, check_row_count
from rater.tables.raw_table import MAX_COLUMNS, RawTable, encode_rows

_MAX_CONTAINERS = 2_000_000  # a parsed list or object takes far more memory than its two bytes


def is_json(table: RawTable) -> bool:
    return bool(re.match(r'\s*(\{\s*["\'}/]|\[\s*[\[{"\]/])', table.open_stream().read(1000)))


def convert_json(table: RawTable) -> RawTable:
    """Convert a table whose `data` is JSON text to one whose `data` is CSV."""
    if table.data.count(b"{") + table.data.count(b"[") > _MAX_CONTAINERS:
        limit = format_number(_MAX_CONTAINERS)
        raise UserError(_l("There are more than the limit of %(n)s lists and objects.", n=limit))
    keys: dict[str, None] = {}  # an ordered set

    def generate_rows() -> Iterator[list[str]]:
        record_count = 0
        for record in _parse_records(table):
            record_count += record is not None
            check_row_count(record_count - MAX_TITLE_ROWS)
            if isinstance(record, dict):
                keys.update(dict.fromkeys(record))
                if len(keys) > MAX_COLUMNS:
                    limit = format_number(MAX_COLUMNS)
                    raise UserError(_l("There are more than the limit of %(n)s columns.", n=limit))
                record = [record.get(key) for key in keys]
            yield list(map(_format_value, record if isinstance(record, list) else [record]))

    try:
        data = encode_rows(generate_rows())
    except RecursionError:
        raise UserError(_l("The JSON is nested too deeply to be a table.")) from None
    if not keys:
        return RawTable(table.name, data, format="json")
    return RawTable(table.name, encode_rows([list(keys)]) + data, format="json", first_row_number=0)


def _is_json_lines(table: RawTable) -> bool:
    lines = list(islice(filter(str.strip, table.open_stream()), 2))
    return len(lines) > 1 and lines[0].rstrip()[-1] in "]}" and lines[1].lstrip()[0] in "[{"


def _parse_records(table: RawTable) -> Iterable[Any]:
    """A blank line gives None, so that row numbers equal line numbers."""
    if not _is_json_lines(table):
        return _extract_records(_parse_json(table.open_stream().read(), 1))
    lines = enumerate(map(str.rstrip, table.open_stream()), 1)
    return (_parse_json(line, number) if line else None for number, line in lines)


def _extract_records(document: Any) -> Iterable[Any]:
    """Return the records in a list, in an object's only list of records, or in its columns."""
    if isinstance(document, list):
        return document
    if isinstance(document.get("columns"), list) and isinstance(document.get("data"), list):
        return chain([document["columns"]], document["data"])  # pandas' orient="split"
    values = list(document.values())
    record_lists = [v for v in values if isinstance(v, list) and v and _is_record(v[0])]
    if len(record_lists) == 1:
        return record_lists[0]
    if values and all(isinstance(value, dict) for value in values):  # pandas' orient="columns"
        index = dict.fromkeys(chain(*values))
        return ({key: column.get(i) for key, column in document.items()} for i in index)
    if not record_lists and all(isinstance(v, list) and len(v) == len(values[0]) for v in values):
        return (dict(zip(document, row, strict=True)) for row in zip(*values, strict=True))
    return [document]


def _is_record(value: Any) -> bool:
    if isinstance(value, dict):  # a chat message is not a record
        return "role" not in value and not value.keys() >= {"from", "value"}
    return isinstance(value, list)


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = {}
    for key, value in pairs:
        if key in record:
            raise UserError(_l("A record has the key %(key)s twice.", key=quote_text(key)))
        record[key] = value
    return record


_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, object_pairs_hook=_build_object)


def _parse_json(text: str, first_line_number: int) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        position = {"line": first_line_number + error.lineno - 1, "place": error.colno}
        message = _l("Line %(line)s is not valid JSON, at character %(place)s.", **position)
        raise UserError(message) from None


def _format_value(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, ensure_ascii=False)
