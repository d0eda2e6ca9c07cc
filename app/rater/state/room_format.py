"""Parses, validates and formats the text form of a room, as used in links and configs."""

import re

from rater.core.gridworld.candidates import astar_path
from rater.core.gridworld.rooms import ROOMS, Room, find_marker
from rater.errors import UserError, quote_text
from rater.locales import format_list, lazy_gettext as _l

MAX_SIDE = 30


def parse_rows(text: str) -> Room:
    """Parse a built-in room's name, or equal-length rows separated by newlines, "-" or "/"."""
    if text.strip().lower() in ROOMS:
        return ROOMS[text.strip().lower()]
    if len(text) > 20 * MAX_SIDE**2:
        raise UserError(
            _l("The room is too big: the limit is %(side)s × %(side)s squares.", side=MAX_SIDE)
        )
    # Chat apps and word processors replace three dots with an ellipsis character.
    rows = [row.strip() for row in re.split(r"[-/\r\n]", text.replace("…", "...")) if row.strip()]
    if len(rows) < 2 and not set(text) & set("#."):
        raise UserError(
            _l(
                "There is no room called %(name)s. Try %(rooms)s.",
                name=quote_text(text),
                rooms=format_list(ROOMS, conjunction=False),
            )
        )
    width = max(map(len, rows))
    if max(width, len(rows)) > MAX_SIDE:
        raise UserError(
            _l(
                "The room is %(width)s × %(height)s squares: the limit is %(side)s × %(side)s.",
                width=width,
                height=len(rows),
                side=MAX_SIDE,
            )
        )
    for row_number, row in enumerate(rows, 1):
        if invalid := re.search(r"[^#xX.rRbB=]", row):
            raise UserError(
                _l(
                    "Row %(row)s of the room has %(mark)s. "
                    "Use # for a wall, a dot for floor, R for the robot and B for the bin.",
                    row=row_number,
                    mark=quote_text(invalid[0]),
                )
            )
        if len(row) != len(rows[0]):
            raise UserError(
                _l(
                    "Row %(row)s of the room is %(width)s wide, but row 1 is %(first)s wide. "
                    "All rows must be the same length.",
                    row=row_number,
                    width=len(row),
                    first=len(rows[0]),
                )
            )
    return tuple(row.upper().replace("X", "#") for row in rows)


def parse_room(text: str) -> Room:
    """Call `parse_rows`, and check that there is one robot and one bin that it can reach."""
    room = parse_rows(text)
    robot_count, bin_count = map("".join(room).count, "RB")
    if not robot_count:
        raise UserError(_l("The room has no robot. It needs exactly one R."))
    if robot_count > 1:
        message = _l("The room has %(count)s robots. It needs exactly one R.", count=robot_count)
        raise UserError(message)
    if not bin_count:
        raise UserError(_l("The room has no bin. It needs exactly one B."))
    if bin_count > 1:
        raise UserError(_l("The room has %(count)s bins. It needs exactly one B.", count=bin_count))
    if not astar_path(room, find_marker(room, "R"), find_marker(room, "B")):
        raise UserError(_l("The robot cannot reach the bin. Remove a wall between them."))
    return room


def format_room(room: Room) -> str:
    """Return the built-in room's name, or else the rows in URL-safe characters."""
    names = [name for name, rows in ROOMS.items() if rows == room]
    return names[0] if names else "-".join(room).replace("#", "x")
