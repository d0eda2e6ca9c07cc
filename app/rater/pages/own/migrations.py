"""Reads version 1 file snapshots: JSON arrays that hold a whole file, unused columns included.

static/shim/migrations.js recognises this form. Old events are migrated in rater.state.migrations.
"""

import json

from rater.errors import UserError
from rater.pages.own.preview import preview_options
from rater.pages.own.sources import TableSource
from rater.state.reducer import State
from rater.tables.options import OptionSet, read_options
from rater.tables.raw_table import RawTable


def is_whole_file_snapshot(text: str) -> bool:
    return text.startswith("[")


def read_whole_file_snapshot(state: State, file_name: str, text: str) -> OptionSet | None:
    """Return the options, read with the menu choices in `state`, or None if they are unreadable."""
    try:
        content, file_format, first_row, worksheet = json.loads(text)
        raw_table = RawTable(
            file_name, content.encode(), "utf-8", str(file_format), int(first_row), str(worksheet)
        )
        table = preview_options(state, TableSource("options", (file_name, text), raw_table, []))
        return None if isinstance(table, UserError) else read_options(raw_table, table.schema)
    except ValueError, TypeError, AttributeError:  # UserError is a ValueError
        return None
