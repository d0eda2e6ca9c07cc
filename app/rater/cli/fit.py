"""`rater fit`: fits scores and feature weights to a file of answers, and prints the report."""

import gc
import json
import re
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from rater.errors import UserError, quote_text
from rater.locales import format_list
from rater.tables.answers import collect_name_keys, read_answers
from rater.tables.cells import MAX_BYTES
from rater.tables.files import open_file
from rater.tables.layouts import ROLES, find_columns, infer_answer_schema
from rater.tables.options import infer_option_schema, read_options
from rater.tables.raw_table import RawTable, TableLayoutError, TableSchema, prefix_errors
from rater.tables.report import FitReport, build_report

type NamedEstimate = tuple[str, float | None, float | None]  # name, value and standard error

_COLUMNS_HELP = (
    "To say which column is which, use --columns ROLE=HEADER,... such as "
    f"--columns a=Home,b=Away,winner=Result. The roles are {', '.join(ROLES)}."
)
_MAX_LISTED_COLUMNS = 64  # enough for 30 features on each side
_SEPARATOR_NAMES = {"\t": "tabs", ";": "semicolons", "|": "bars", "": "one column"}


def run_fit_command(args: Namespace) -> None:
    gc.disable()  # a large table allocates many small objects and no reference cycles
    try:
        _fit_and_print(args)
    finally:
        gc.enable()


def _fit_and_print(args: Namespace) -> None:
    column_names = _parse_column_names(args.columns)
    table = _open_table(args.answers, args.encoding)
    schema = infer_answer_schema(table, names=column_names)
    _check_column_names(table, schema, column_names)
    tables, descriptions, options = [table], [_describe_table(table, schema)], None
    try:
        if args.options:
            option_table = _open_table(args.options, args.encoding)
            option_schema = infer_option_schema(option_table, {}, collect_name_keys(table, schema))
            tables.append(option_table)
            descriptions.append(_describe_table(option_table, option_schema))
            options = read_options(option_table, option_schema)
        try:
            fit_report = build_report(read_answers(table, schema, options), args.sides)
        except TableLayoutError as error:
            raise UserError(f"{error}\n{_COLUMNS_HELP}") from None
    except UserError as error:
        lines = [str(error), *descriptions, *_describe_guessed_encodings(tables)]
        raise UserError("\n".join(lines)) from None
    notes = [*_describe_guessed_encodings(tables), *map(str, fit_report.notes)]
    print(*descriptions, sep="\n", file=sys.stderr if args.json else sys.stdout)
    if args.json:
        print(json.dumps(fit_report.to_json() | {"notes": notes}, indent=2, ensure_ascii=False))
        return
    paragraphs = [*_format_report(fit_report), *(f"Note: {note}" for note in notes)]
    if fit_report.has_side_bias and not args.sides:
        paragraphs.append("To fit an advantage for the first side, use --sides.")
    print("\n" + "\n\n".join(paragraphs))


def _describe_guessed_encodings(tables: list[RawTable]) -> list[str]:
    return [
        f"{table.name} was read in the encoding {table.encoding}, which is a guess. If names look "
        "wrong, give the right one, such as --encoding cp1252, gb18030 or cp932."
        for table in tables
        if table.is_encoding_guessed
    ]


def _open_table(path: Path, encoding: str) -> RawTable:
    with path.open("rb") as file:
        return open_file(str(path), file.read(MAX_BYTES + 1), encoding=encoding)


def _parse_column_names(argument: str) -> dict[str, str]:
    """Parse ROLE=HEADER,... into headings by role. A heading may contain commas."""
    names: dict[str, str] = {}
    for item in re.split(r",(?=\s*\w+\s*=)", argument) if argument else ():
        role, equals, heading = map(str.strip, item.partition("="))
        if not equals or role.lower() not in ROLES:
            raise UserError(
                f"--columns has {quote_text(item)}, which does not name a role.\n{_COLUMNS_HELP}"
            )
        if role.lower() in names:
            raise UserError(f"--columns names the role {quote_text(role)} twice.")
        names[role.lower()] = heading
    return names


def _check_column_names(table: RawTable, schema: TableSchema, names: dict[str, str]) -> None:
    headings = table.read_headings(schema)
    with prefix_errors(table.name):
        for role, name in names.items():
            if name and not find_columns(name, headings):
                quoted = [quote_text(heading or k) for k, heading in enumerate(headings[:30], 1)]
                columns = format_list(quoted, conjunction=False) if quoted else "none"
                raise UserError(f"No column is called {quote_text(name)}. There are: {columns}.")
            if name and role not in schema.roles:
                raise UserError(f"--columns gives {quote_text(name)} two roles.")


def _describe_table(table: RawTable, schema: TableSchema) -> str:
    """Return one line that gives the file's format, encoding, header row and column roles."""
    details = [_SEPARATOR_NAMES.get(schema.separator, "commas")]
    if table.format == "json":
        details = ["JSON"]
    elif table.format == "xlsx":
        suffix = f" of {len(table.sheets)}" if len(table.sheets) > 1 else ""
        details = [f"sheet {quote_text(table.sheet)}{suffix}"]
    if not table.encoding.startswith("utf") and not table.data.isascii():
        details.append(table.encoding)
    if (header_number := schema.header_row_number) != 0:
        details.append(f"header in row {header_number}" if header_number else "no header")
    return f"Read {table.name} ({', '.join(details)}): {_describe_columns(table, schema)}"


def _describe_columns(table: RawTable, schema: TableSchema) -> str:
    headings = table.read_headings(schema)
    # Ignored columns are listed only if they have a heading or a non-blank cell.
    blank_indices = {k for k, heading in enumerate(headings) if not heading and not schema.roles[k]}
    for _, cells in table.scan_rows(schema.separator):
        if not blank_indices:
            break
        blank_indices = {k for k in blank_indices if k >= len(cells) or not cells[k].strip()}
    used, ignored = [], []
    for k, (role, heading) in enumerate(zip(schema.roles, headings, strict=True)):
        label = str(quote_text(heading)) if heading else f"column {k + 1}"
        if role:
            used.append(f"{role} = {label}")
        elif k not in blank_indices:
            ignored.append(label)
    if len(used) > _MAX_LISTED_COLUMNS:
        used[_MAX_LISTED_COLUMNS:] = [f"and {len(used) - _MAX_LISTED_COLUMNS} more"]
    return (", ".join(used) or "no roles") + (f"; left out {', '.join(ignored)}" if ignored else "")


def _format_estimates(title: str, rows: Sequence[NamedEstimate], spec: str = ".3f") -> str:
    width = max(len(name) for name, _, _ in rows)
    lines = [title]
    for name, value, error in rows:
        estimate = "no evidence" if value is None else f"{value:>+z10{spec}} ± {error:{spec}}"
        lines.append(f"  {name:<{width}}  {estimate}")
    return "\n".join(lines)


def _format_report(fit_report: FitReport) -> list[str]:
    paragraphs = [str(fit_report.headline)]
    groups = dict.fromkeys(option.group for option in fit_report.options)
    for group in groups:
        title = (f"Group {group}: " if 2 in groups else "") + "Scores (log-odds ± standard error)"
        rows = [option[:3] for option in fit_report.options if option.group == group]
        paragraphs.append(_format_estimates("Not scored" if group is None else title, rows))
    if fit_report.weights:
        title = "Weights (log-odds per unit ± standard error)"
        paragraphs.append(_format_estimates(title, fit_report.weights, ".4g"))
    if fit_report.first_side:
        rows = [("first side", *fit_report.first_side)]
        paragraphs.append(_format_estimates("Advantage (log-odds ± standard error)", rows))
    return paragraphs
