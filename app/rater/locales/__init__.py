"""Translated messages and locale-aware formatting, evaluated lazily.

These functions return a `LazyString`, which is rendered only when a view is serialised. Cached
views are therefore valid in every language, and no logic can depend on translated text.
"""

from collections.abc import Callable, Iterable
from typing import TypedDict

LANGUAGES = {  # each has a .po file in this directory
    "en": "English",
    "es": "Español",
    "pt-BR": "Português (Brasil)",
    "fr": "Français",
    "zh-Hans": "简体中文",
    "ar": "العربية",
}


class MessageCatalog(TypedDict):
    """One language's translations and number format. Missing messages fall back to English."""

    language: str
    direction: str  # "ltr" or "rtl"
    messages: dict[str, list[str]]  # by English singular: one translation per plural form
    plurals: list[int]  # the form index for counts 0 to 199; higher counts repeat 100 to 199
    signs: dict[str, str]  # replacements for ".", "," and "%" in an English number


ENGLISH = MessageCatalog(language="en", direction="ltr", messages={}, plurals=[], signs={})
_catalog = ENGLISH
# Unicode's bidirectional isolate controls.
_LTR_ISOLATE, _FIRST_STRONG_ISOLATE, _POP_ISOLATE = "\u2066", "\u2068", "\u2069"
_CJK_TERMINATORS = ("\u3002", "\uff01", "\uff1f")


def set_catalog(catalog: MessageCatalog) -> None:
    """Set the language in which every `LazyString` is rendered."""
    global _catalog
    _catalog = catalog


def get_catalog() -> MessageCatalog:
    return _catalog


class LazyString:
    """User-facing text. `str()` renders it with the current catalog."""

    __slots__ = ("_render",)

    def __init__(self, render: Callable[[], str]) -> None:
        self._render = render

    def __str__(self) -> str:
        return self._render()

    def __repr__(self) -> str:
        return f"LazyString({self._render()!r})"


def format_in_english(text: LazyString) -> str:
    """Render `text` in English, for stored keys that must not depend on the language."""
    previous = _catalog
    set_catalog(ENGLISH)
    try:
        return str(text)
    finally:
        set_catalog(previous)


def translate_message(singular: str, plural: str = "", count: float = 1) -> str:
    """Return the translation's plural form for `count`, with its placeholders unfilled."""
    if not (forms := _catalog["messages"].get(singular)):
        return singular if count == 1 else plural
    if not plural or count % 1:
        return forms[-1]
    integer = int(abs(count))
    return forms[_catalog["plurals"][min(integer, 100 + integer % 100)]]


def _isolate_text(text: str, control: str) -> str:
    """Isolate `text` in a right-to-left language, so its signs and brackets keep their order."""
    return f"{control}{text}{_POP_ISOLATE}" if _catalog["direction"] == "rtl" else text


def _isolate_argument(value: object) -> object:
    """Isolate a plain `str`, which is user input and may have either direction."""
    return _isolate_text(value, _FIRST_STRONG_ISOLATE) if isinstance(value, str) else value


def _interpolate(message: str, values: dict[str, object]) -> str:
    return message % {name: _isolate_argument(value) for name, value in values.items()}


def lazy_gettext(message: str, /, **values: object) -> LazyString:
    """Return the translation of `message`, with `values` in its %(name)s placeholders.

    Imported as `_l`: `_l("Row %(row)s has no name.", row=3)`. `message` must be a string literal
    for extraction to find it, and a whole sentence where possible. Write a literal "%" as "%%".
    """
    return LazyString(lambda: _interpolate(translate_message(message), values))


def lazy_ngettext(singular: str, plural: str, count: float, /, **values: object) -> LazyString:
    """Like `lazy_gettext`, with the plural form for `count`, which also fills %(n)s."""
    values = {"n": format_number(count), **values}
    return LazyString(lambda: _interpolate(translate_message(singular, plural, count), values))


def join_sentences(*parts: LazyString | None) -> LazyString:
    """Join sentences, skipping None. No space follows full-width punctuation."""

    def render() -> str:
        texts = [str(part) for part in parts if part]
        spaced = [text if text.endswith(_CJK_TERMINATORS) else f"{text} " for text in texts[:-1]]
        return "".join(spaced + texts[-1:])

    return LazyString(render)


def format_list(parts: Iterable[object], conjunction: bool = True) -> LazyString:
    """Format "a, b and c", or "a, b, c" without `conjunction`. Decimal commas get "; "."""
    items = list(parts)
    if conjunction and len(items) > 1:
        return lazy_gettext(
            "%(others)s and %(last)s", others=format_list(items[:-1], False), last=items[-1]
        )

    def render() -> str:
        texts = [str(_isolate_argument(item)) for item in items]
        has_commas = _catalog["signs"].get(".") == "," and any("," in text for text in texts)
        return str(lazy_gettext("; ") if has_commas else lazy_gettext(", ")).join(texts)

    return LazyString(render)


def _localize_number(value: float, format_spec: str) -> LazyString:
    """Apply `format_spec` and the locale's signs. A "z" in the spec prevents negative zero."""

    def render() -> str:
        signs = str.maketrans({"-": "−", **_catalog["signs"]})
        text = format(value, format_spec).translate(signs)
        return text if text.isdecimal() else _isolate_text(text, _LTR_ISOLATE)

    return LazyString(render)


def format_number(value: float) -> LazyString:
    """Format with thousands separators and no trailing zeros: 1,500 or 0.25."""
    return _localize_number(value, "z,.10g")


def format_fixed(value: float, digits: int = 2) -> LazyString:
    """Format with `digits` decimal places: 1.50."""
    return _localize_number(value, f"z.{digits}f")


def format_signed(value: float, digits: int = 2) -> LazyString:
    """Like `format_fixed`, with a sign unless the rounded value is zero: +1.50."""
    return _localize_number(value, f"{'+' * (round(value, digits) > 0)}z.{digits}f")


def format_percentage(fraction: float) -> LazyString:
    """Format a fraction as a whole percentage: 0.375 gives 38%."""
    return _localize_number(fraction, "z.0%")


def format_formula(*terms: object) -> LazyString:
    """Join numbers and operators left to right in every language: 3 × 2 = 6. Not for words."""
    return LazyString(lambda: _isolate_text(" ".join(map(str, terms)), _LTR_ISOLATE))
