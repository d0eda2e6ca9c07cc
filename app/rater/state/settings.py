"""Defines and parses the settings for links, config files, the link builder and the docs."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rater.core.gridworld.rooms import ROOMS, Room
from rater.errors import UserError, quote_text
from rater.locales import LANGUAGES, LazyString, format_list, join_sentences, lazy_gettext as _l
from rater.state.room_format import MAX_SIDE, parse_room

PANELS = {
    "nav": _l("Links to the other pages"),
    "pick": _l("The robot's pick"),
    "weights": _l("The weights"),
    "simulate": _l("The simulated person"),
    "choose": _l("Letting the robot choose the questions"),
    "explain": _l("Explanations"),
    "experiments": _l("Experiments"),
    "history": _l("The history of answers"),
    "share": _l("The class code and export"),
    "quiz": _l("Check-yourself questions"),
}
THEMES = ("auto", "light", "dark")
# The learner pages of the single file and the SCORM package, by file name in the site.
START_PAGES = {
    "story.html": "story",
    "index.html": "rate",
    "compare.html": "compare",
    "scores.html": "scores",
    "policy.html": "policy",
    "chat.html": "chat",
}
MAX_SEED = 999_999
MAX_QUESTIONS = 500


class SettingSpec(NamedTuple):
    """`parse` converts text to a value, or returns None if it does not match `allowed`."""

    default: str
    allowed: LazyString
    help: LazyString
    parse: Callable[[str], Any]


def _parse_integer(text: str, maximum: int) -> int | None:
    return int(text) if re.fullmatch("[0-9]{1,9}", text) and int(text) <= maximum else None


def _parse_panels(text: str) -> list[str] | None:
    names = text.lower().replace(",", " ").split()
    return names if set(names) <= set(PANELS) else None


def _parse_origin(text: str) -> str | None:
    pattern = r"(https?://(?:[a-z0-9-]+(?:\.[a-z0-9-]+)*|\[[0-9a-f:]+\])(?::([0-9]{1,5}))?)/?|"
    match = re.fullmatch(pattern, text.lower())
    return (match[1] or "") if match and int(match[2] or 0) < 2**16 else None


def _parse_language(text: str) -> str | None:
    """Match on the primary subtag only, so "es-MX" gives "es"."""
    codes = {code.split("-")[0]: code for code in ("auto", *LANGUAGES)}
    return codes.get(re.split("[-_]", text.lower())[0])


SETTINGS = {
    "room": SettingSpec(
        "lesson",
        _l(
            "%(rooms)s, or rows of up to %(side)s × %(side)s squares",
            rooms=format_list(ROOMS, conjunction=False),
            side=MAX_SIDE,
        ),
        _l("The room that the robot drives in."),
        parse_room,
    ),
    "seed": SettingSpec(
        "0",
        _l("a whole number from 0 to %(most)s", most=MAX_SEED),
        _l("Everyone with the same seed gets the same questions in the same order."),
        lambda text: _parse_integer(text, MAX_SEED),
    ),
    "questions": SettingSpec(
        "0",
        _l("a whole number from 0 to %(most)s", most=MAX_QUESTIONS),
        _l("How many answers finish the Rate page. With 0 they never end."),
        lambda text: _parse_integer(text, MAX_QUESTIONS),
    ),
    "check": SettingSpec(
        "off",
        _l("on or off"),
        _l("Asks five questions before the story, and five after it."),
        lambda text: {"on": True, "off": False}.get(text.lower()),
    ),
    "hide": SettingSpec(
        "",
        _l("any of %(panels)s, with commas between", panels=format_list(PANELS, conjunction=False)),
        _l("Panels to leave out."),
        _parse_panels,
    ),
    "theme": SettingSpec(
        "auto",
        _l("auto, light or dark"),
        _l("The colours. Auto follows the learner's device."),
        lambda text: text.lower() if text.lower() in THEMES else None,
    ),
    "lang": SettingSpec(
        "auto",
        _l("one of %(pages)s", pages=format_list(("auto", *LANGUAGES), conjunction=False)),
        _l("The language. Auto follows the learner's browser."),
        _parse_language,
    ),
    "answers": SettingSpec(
        "",
        _l("a class code from the same room"),
        _l("Prepared answers that every learner starts with."),
        str,
    ),
    "id": SettingSpec(
        "",
        _l("up to 40 letters, digits, hyphens or underscores"),
        _l("Embeds with different ids keep separate answers."),
        lambda text: text if re.fullmatch(r"[\w-]{0,40}", text) else None,
    ),
    "origin": SettingSpec(
        "",
        _l("an origin such as https://school.example"),
        _l("The one site that is told the answers, the model and completion."),
        _parse_origin,
    ),
    "start": SettingSpec(
        "rate",
        _l("one of %(pages)s", pages=format_list(START_PAGES.values(), conjunction=False)),
        _l("The page that the single file and the SCORM package open on."),
        lambda text: text.lower() if text.lower() in START_PAGES.values() else None,
    ),
}


class SiteSettings(NamedTuple):
    room: Room
    seed: int
    questions: int
    check: bool
    hide: list[str]
    theme: str
    lang: str
    answers: str
    id: str
    origin: str
    start: str


def build_setting_error(name: str, error: UserError) -> UserError:
    """Return `error` prefixed with the name of the setting that caused it."""
    return UserError(
        join_sentences(_l("The setting “%(name)s” cannot be used.", name=name), error.message)
    )


def parse_settings(raw_settings: Mapping[str, str]) -> SiteSettings:
    """Parse settings by name. Unknown names are ignored, because hosts add URL parameters."""
    values = {}
    for name, setting in SETTINGS.items():
        text = raw_settings.get(name, "").strip() or setting.default
        try:
            values[name] = setting.parse(text)
        except UserError as error:
            raise build_setting_error(name, error) from None
        if values[name] is None:
            raise UserError(
                _l(
                    "The setting “%(name)s” is %(text)s. It must be %(allowed)s.",
                    name=name,
                    text=quote_text(text),
                    allowed=setting.allowed,
                )
            )
    return SiteSettings(**values)
