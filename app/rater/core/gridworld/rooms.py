"""The built-in rooms, movement on the grid, and validation of rooms and squares."""

from collections.abc import Sequence
from functools import lru_cache

Room = tuple[str, ...]
Square = tuple[int, int]

DIRECTION_OFFSETS = {"N": (0, -1), "S": (0, 1), "E": (1, 0), "W": (-1, 0)}

ROOM: Room = (
    "##########",
    "#R.......#",
    "#..##....#",
    "#..#.....#",
    "#....##..#",
    "#........#",
    "#.#....B.#",
    "##########",
)

# The features trade off here, so different weights select different routes.
HALL: Room = (
    "############",
    "#..........#",
    "#....###B..#",
    "#R...###..##",
    "#...###....#",
    "#..........#",
    "#..........#",
    "#..#.......#",
    "############",
)

# The squeeze, "=", has a large negative true reward that the three route features do not capture.
GAP: Room = (
    "###########",
    "#.........#",
    "#.........#",
    "#....#....#",
    "#R...=...B#",
    "#....#....#",
    "#....#....#",
    "###########",
)

ROOMS = {"lesson": ROOM, "hall": HALL, "gap": GAP}


def move(square: Square, direction: str) -> Square:
    """Return the adjacent square, whether or not it is free.

    Args:
        square: (x, y) from the top left.
        direction: "N", "S", "E" or "W".

    Raises:
        ValueError: If `square` or `direction` is malformed.
    """
    if not isinstance(direction, str) or direction not in DIRECTION_OFFSETS:
        raise ValueError(f'a direction is "N", "S", "E" or "W", not {direction!r}')
    (x, y), (dx, dy) = validate_square(square), DIRECTION_OFFSETS[direction]
    return x + dx, y + dy


def is_free(room: Room, square: Square) -> bool:
    """Return whether a square is inside the room and is not a wall.

    Args:
        room: The room's rows, where "#" is a wall.
        square: (x, y) from the top left.

    Raises:
        ValueError: If `room` or `square` is malformed.
    """
    room, (x, y) = validate_room(room), validate_square(square)
    return 0 <= y < len(room) and 0 <= x < len(room[y]) and room[y][x] != "#"


def list_free_squares(room: Room) -> list[Square]:
    return [(x, y) for y, row in enumerate(room) for x, cell in enumerate(row) if cell != "#"]


def find_marker(room: Room, marker: str) -> Square:
    """Return the only square that contains `marker`, such as "R" or "B"."""
    if (count := "".join(room).count(marker)) != 1:
        raise ValueError(f"a room needs one {marker!r}, and this has {count}")
    return next((row.index(marker), y) for y, row in enumerate(room) if marker in row)


def validate_square(square: Sequence[int]) -> Square:
    """Convert any pair of integral numbers to a tuple of built-in ints."""
    try:
        x, y = square
        if (converted := (int(x), int(y))) == (x, y):
            return converted
    except TypeError, ValueError, OverflowError:
        pass
    raise ValueError(f"a square is two whole numbers (x, y), not {square!r}")


def validate_room(room: Sequence[str]) -> Room:
    """Convert any sequence of rows to a tuple, without line endings."""
    if isinstance(room, str):
        raise ValueError("a room is a tuple of row strings, not one string: try text.split()")
    try:
        return _strip_line_endings(tuple(room))
    except TypeError:
        raise ValueError(f"a room is a tuple of row strings, not {room!r}") from None


@lru_cache(maxsize=8)
def _strip_line_endings(rows: Room) -> Room:
    return tuple(str.rstrip(row, "\r\n") for row in rows)
