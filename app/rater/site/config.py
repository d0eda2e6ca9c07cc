"""Reads a TOML config file, which gives a build its default settings."""

import re
import tomllib
from pathlib import Path

from rater.errors import UserError, quote_text
from rater.state.class_codes import remove_name
from rater.state.room_format import format_room
from rater.state.settings import SETTINGS, parse_settings

VERSION = 1
MAX_LENGTH = 1_000_000
# tomllib takes quadratic time in the length of a key or number, so those have a lower limit.
MAX_UNQUOTED_LENGTH = 1_000
_QUOTED_OR_COMMENT = re.compile(
    r'"""(?:\\.?|[^\\])*?(?:"{3,5}|\Z)'
    r"|'''.*?(?:'{3,5}|\Z)"
    r'|"(?:\\.|[^"\\\n])*"?'
    r"|'[^'\n]*'?"
    r"|#[^\n]*",
    re.DOTALL,
)


def read_config(path: Path | None) -> dict[str, str]:
    """Return every setting as its query string value. If `path` is None, return the defaults."""
    raw_settings = {name: setting.default for name, setting in SETTINGS.items()}
    if path is None:
        return raw_settings
    try:
        with path.open(encoding="utf-8-sig") as file:
            return parse_config(file.read(MAX_LENGTH + 1), raw_settings)
    except UnicodeDecodeError:
        raise UserError(f"{path}: Save this file as UTF-8.") from None
    except UserError as error:
        raise UserError(f"{path}: {error}") from None


def _check_size(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise UserError(
            f"This is too long for a config file. The limit is {MAX_LENGTH:,} characters."
        )
    unquoted = _QUOTED_OR_COMMENT.sub("", text)
    if len("".join(unquoted.split())) > MAX_UNQUOTED_LENGTH:
        longest_line = max(unquoted.splitlines(), key=len)
        raise UserError(
            f"A config file may have {MAX_UNQUOTED_LENGTH:,} characters outside quotation marks "
            f"and comments, and this has more. Look at the line {quote_text(longest_line)}."
        )


def parse_config(text: str, raw_settings: dict[str, str]) -> dict[str, str]:
    """Return `raw_settings` overridden by the TOML document `text`."""
    _check_size(text)
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"This is not valid TOML: {error}.") from None
    overrides = {name.lower(): value for name, value in table.items()}
    if len(overrides) < len(table):
        raise UserError("A setting is given twice, in different letter case.")
    if (version := overrides.pop("version", VERSION)) not in (VERSION, str(VERSION)):
        raise UserError(
            f"The version is {quote_text(version)}, and this release reads version {VERSION}."
        )
    raw_settings = dict(raw_settings)
    for name, value in overrides.items():
        if name not in SETTINGS:
            raise UserError(f"There is no setting {quote_text(name)}. Try {', '.join(SETTINGS)}.")
        parts = value if isinstance(value, list) and name in ("room", "hide") else [value]
        if any(type(part) not in (str, int) for part in parts):
            raise UserError(f"The setting “{name}” must be {SETTINGS[name].allowed}.")
        raw_settings[name] = ("\n" if name == "room" else ",").join(map(str, parts)).strip()
    settings = parse_settings(raw_settings)
    raw_settings["answers"] = remove_name(raw_settings["answers"])
    return {**raw_settings, "room": format_room(settings.room), "lang": settings.lang}
