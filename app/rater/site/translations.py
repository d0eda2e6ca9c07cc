"""Validates .po files and converts them to the catalogs that the app uses."""

import json
import re
from collections.abc import Iterator, Set
from contextlib import suppress
from functools import cache
from gettext import c2py
from pathlib import Path

from babel import Locale, UnknownLocaleError
from babel.messages import Catalog, Message
from babel.messages.pofile import PoFileError, read_po
from babel.numbers import get_decimal_symbol, get_group_symbol

from rater.errors import UserError, quote_text
from rater.locales import ENGLISH, MessageCatalog
from rater.site.toolchain import PACKAGE_DIRECTORY, get_cache_entry

LOCALE_DIRECTORY = PACKAGE_DIRECTORY / "locales"
ENGLISH_PO_PATH = LOCALE_DIRECTORY / "en.po"

_PLACEHOLDER = re.compile(r"%\(\w+\)s")
_MARKUP = re.compile(r"</?[a-zA-Z][^>]*>|`")


def list_forms(text: str | list[str] | tuple[str, ...] | None) -> list[str]:
    """Return a message's plural forms, or a list of its only text."""
    return [text or ""] if text is None or isinstance(text, str) else list(text)


def find_translation_errors(message: Message) -> Iterator[str]:
    """Yield each mismatch in placeholders or markup between a translation and its source."""
    english = list_forms(message.id)
    expected = set(_PLACEHOLDER.findall("".join(english)))
    optional = {"%(n)s"} if message.pluralizable else set()  # a plural form may spell out n
    for text in list_forms(message.string):
        actual = set(_PLACEHOLDER.findall(text))
        if missing := expected - optional - actual:
            yield f"lacks {min(missing)}"
        if extra := actual - expected:
            yield f"has {min(extra)}, which the English does not"
        if "%" in _PLACEHOLDER.sub("", text.replace("%%", "")):
            yield "has a lone per cent sign, which must be written %%"
        if sorted(_MARKUP.findall(text)) != sorted(_MARKUP.findall(english[-1])):
            yield "has other tags or backticks than the English"


def read_po_file(path: Path) -> Catalog:
    try:
        with path.open("rb") as file:
            return read_po(file, abort_invalid=True)
    except (PoFileError, ValueError, LookupError) as error:
        raise UserError(f"{path}: This is not a valid .po file: {error}.") from None


def read_translation(path: Path) -> MessageCatalog:
    """Read a .po file, omitting empty and fuzzy messages. Raise on an invalid translation."""
    file = read_po_file(path)
    try:
        locale = Locale.parse((file.locale_identifier or "").replace("-", "_"))
    except ValueError, UnknownLocaleError:
        raise UserError(f"{path}: Its header must name a language, such as Language: de.") from None
    entries = [
        entry for entry in file if entry.id and not entry.fuzzy and all(list_forms(entry.string))
    ]
    for message in entries:
        for error in find_translation_errors(message):
            raise UserError(
                f"{path}, line {message.lineno}: "
                f"The translation of {quote_text(list_forms(message.id)[0])} {error}."
            )
    return MessageCatalog(
        language=str(locale).replace("_", "-"),
        direction=locale.text_direction,
        messages={list_forms(message.id)[0]: list_forms(message.string) for message in entries},
        plurals=_tabulate_plural_forms(path, file),
        signs={
            ".": get_decimal_symbol(locale),
            ",": get_group_symbol(locale),
            "%": locale.percent_formats[None].suffix[0] or "%",
        },
    )


def _tabulate_plural_forms(path: Path, file: Catalog) -> list[int]:
    with suppress(ValueError, ZeroDivisionError):
        plurals = list(map(c2py(file.plural_expr), range(200)))
        if set(plurals) <= set(range(file.num_plurals)):
            return plurals
    raise UserError(f"{path}: Its Plural-Forms rule must give one of {file.num_plurals} forms.")


@cache
def load_catalog(language: str) -> MessageCatalog:
    """Return the catalog of one of the project's languages."""
    if language == ENGLISH["language"]:
        return ENGLISH
    path = LOCALE_DIRECTORY / f"{language}.po"

    def write_catalog(directory: Path) -> None:
        (directory / "json").write_text(json.dumps(read_translation(path)))

    directory = get_cache_entry(
        "translation", [path.read_bytes(), Path(__file__).read_bytes()], write_catalog
    )
    catalog: MessageCatalog = json.loads((directory / "json").read_bytes())
    return catalog


def filter_catalog(catalog: MessageCatalog, sources: Set[str]) -> MessageCatalog:
    """Return `catalog` with only the messages used in `sources`, which are package-relative."""
    messages, locations = catalog["messages"], _read_message_locations()
    used = {key: messages[key] for key in messages if sources & locations.get(key, set())}
    return catalog | {"messages": used}


@cache
def _read_message_locations() -> dict[str, set[str]]:
    return {
        list_forms(message.id)[0]: {file for file, _ in message.locations}
        for message in read_po_file(ENGLISH_PO_PATH)
    }
