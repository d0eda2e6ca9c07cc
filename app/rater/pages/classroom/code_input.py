"""The code input section: converts pasted text or an opened file to the drafts to store.

The page writes only these drafts to the log, so unused columns never reach local storage.
"""

import re
from binascii import a2b_base64
from functools import lru_cache
from typing import TypedDict

from rater.core.gridworld.rooms import ROOMS
from rater.errors import UserError
from rater.locales import LazyString, format_list, lazy_gettext as _l, lazy_ngettext
from rater.pages.classroom.code_parser import find_codes
from rater.pages.classroom.cohort import (
    CODES_DRAFT,
    IDENTITIES_DRAFT,
    PENDING_NAMES_DRAFT,
    ROOMS_DRAFT,
    get_cohort,
)
from rater.pages.classroom.name_tables import (
    TableExtraction,
    extract_tables,
    parse_identities,
    resolve_pending_names,
    serialize_identities,
)
from rater.pages.classroom.roster import MAX_LINKED_ROOMS
from rater.state.reducer import State
from rater.state.room_format import format_room
from rater.tables.files import open_file
from rater.tables.raw_table import prefix_errors

MAX_FILE_BYTES = 5_000_000
MAX_VISIBLE_WARNINGS = 5
CLASS_LIST_PREFIX = "class-codes-"  # as in static/pages/class-lists.js
_EMAIL_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")


class DraftUpdate(TypedDict):
    revision: str  # identifies the pending input that this was computed from
    drafts: dict[str, str]
    fileAccepted: bool


class CodeInputSection(TypedDict):
    className: str
    simulated: bool
    warnings: list[LazyString]
    collapsedWarnings: list[LazyString]  # those after the first MAX_VISIBLE_WARNINGS
    collapsedSummary: LazyString
    studentCount: int
    summary: LazyString
    update: DraftUpdate | None
    error: LazyString | None  # why the pending text or file was rejected
    openingFile: bool  # set by the page's script
    otherClasses: list[str]


def build_code_input_view(state: State) -> CodeInputSection:
    cohort, simulated = get_cohort(state), state.is_checked("simulated")
    students = cohort.students
    answer_count = sum(len(s.code.ratings) + len(s.code.class_fields.replies) for s in students)
    counts = [
        lazy_ngettext("%(n)s pupil", "%(n)s pupils", len(students)),
        lazy_ngettext("%(n)s answer", "%(n)s answers", answer_count),
    ]
    summary = format_list(counts, conjunction=False)
    collapsed_warnings = cohort.warnings[MAX_VISIBLE_WARNINGS:]
    update, error = _build_update(state)
    return CodeInputSection(
        className="" if simulated else state.get_text("class-shown"),
        simulated=simulated,
        warnings=cohort.warnings[:MAX_VISIBLE_WARNINGS],
        collapsedWarnings=collapsed_warnings,
        collapsedSummary=lazy_ngettext(
            "%(n)s more warning", "%(n)s more warnings", len(collapsed_warnings)
        ),
        studentCount=len(students),
        summary=_l("Simulated: %(counts)s", counts=summary) if simulated else summary,
        update=update,
        error=error,
        openingFile=False,
        otherClasses=[] if simulated else _list_other_classes(state),
    )


def _list_other_classes(state: State) -> list[str]:
    """Return the names, in lower case, of the classes that have codes and are not selected."""
    drafts = {str(event.get("name")) for event in state.log}
    names = {
        draft.removeprefix(CLASS_LIST_PREFIX)
        for draft in drafts
        if draft.startswith(CLASS_LIST_PREFIX) and state.get_text(draft).strip()
    }
    return sorted(names - {state.get_text("class-shown").lower()})


def _build_update(state: State) -> tuple[DraftUpdate | None, LazyString | None]:
    """Return the drafts to store, if any input is pending, and the reason for any rejection."""
    context, file_error = state.client_context, None
    if "pastedText" not in context and "fileName" not in context:
        return None, None
    try:
        extraction = extract_tables(context.get("pastedText", state.get_text(CODES_DRAFT)))
    except UserError as error:
        return None, error.message
    text = _EMAIL_ADDRESS.sub(_redact_address, extraction.text)
    identities = parse_identities(state.get_text(IDENTITIES_DRAFT)) | extraction.identities
    stored_names = state.get_text(PENDING_NAMES_DRAFT)
    pending_names = set(stored_names.splitlines()) | extraction.pending_names
    if "fileName" in context:
        try:
            lines, file_extraction = _read_file(
                context["fileName"], int(context["fileSize"]), context["fileBase64"]
            )
            existing_lines = set(text.split("\n"))
            new_lines = [line for line in lines if line not in existing_lines]
            text = "\n".join(filter(None, [text.rstrip(), *new_lines])) + "\n"
            identities |= file_extraction.identities
            pending_names |= file_extraction.pending_names
        except UserError as error:
            file_error = error.message
    corrected_identities, pending_names = resolve_pending_names(text, pending_names)
    identities = corrected_identities | identities
    drafts = {IDENTITIES_DRAFT: serialize_identities(identities)} if identities else {}
    if pending_names or stored_names:
        drafts[PENDING_NAMES_DRAFT] = "\n".join(sorted(pending_names))
    if state.settings.room not in ROOMS.values():
        # The list is also shown at URLs that do not name this custom room.
        links = [f"/?room={format_room(state.settings.room)}", *state.get_text(ROOMS_DRAFT).split()]
        drafts[ROOMS_DRAFT] = " ".join(list(dict.fromkeys(links))[:MAX_LINKED_ROOMS])
    drafts[CODES_DRAFT] = text
    update = DraftUpdate(revision=context["revision"], drafts=drafts, fileAccepted=not file_error)
    return update, file_error


def _redact_address(address: re.Match[str]) -> str:
    """Keep any valid code in the match, because a hyphen may join a code to an address."""
    return " ".join([*(match.code for match in find_codes(address[0]) if match.is_valid), "…@…"])


@lru_cache(maxsize=1)
def _read_file(name: str, size: int, content_base64: str) -> tuple[list[str], TableExtraction]:
    """Return the lines to append to the codes draft, and the file's extracted tables."""
    with prefix_errors(name):
        if size > MAX_FILE_BYTES:
            limit = MAX_FILE_BYTES // 1_000_000
            raise UserError(_l("The file is over the limit of %(n)s MB.", n=limit))
        if name.lower().endswith(".ods"):
            raise UserError(
                _l("ODS files cannot be opened here. Download the report in Excel or text format.")
            )
    raw_table = open_file(name, a2b_base64(content_base64))
    with prefix_errors(name):
        # In a file, an empty row does not end the table.
        extraction = extract_tables(re.sub(r"[\r\n]+", "\n", raw_table.open_stream().read()))
        if not (codes := [match.code for match in find_codes(extraction.text)]):
            raise UserError(
                _l(
                    "This file has no class codes. From Moodle, download the Interactions report "
                    "with its responses."
                )
            )
    table_codes = {match.code for match in find_codes("\n".join(extraction.table_lines))}
    other_codes = [code for code in codes if code not in table_codes]
    return extraction.table_lines + other_codes, extraction
