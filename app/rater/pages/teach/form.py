"""The ready-made lessons, and the parser of the teacher's form."""

import json
from typing import NamedTuple

from rater.core.gridworld.rooms import HALL
from rater.errors import UserError
from rater.locales import LazyString, lazy_gettext as _l
from rater.pages.common.ratings import decode_prepared_answers
from rater.pages.common.route_environment import RouteEnvironment, get_environment
from rater.state.class_codes import remove_name
from rater.state.reducer import State
from rater.state.room_format import format_room, parse_room
from rater.state.settings import PANELS, SETTINGS, SiteSettings, parse_settings

RATE_PAGE = "index.html"

# In this room and with this seed, seven of the story's eight route pairs are trade-offs, so
# students whose weights differ only in magnitude still choose differently.
LESSON_ROOM, LESSON_SEED = HALL, 877

# The drafts that selecting any lesson writes, by control name.
LESSON_DRAFTS = {
    "page": "story.html",
    "room": "\n".join(LESSON_ROOM),
    "seed": str(LESSON_SEED),
    "questions": "0",
    "check": "on",
    "answers": "",
    "id": "",
    **{f"show-{panel}": "true" for panel in PANELS},
}


class LessonInfo(NamedTuple):
    minutes: int
    title: LazyString
    audience: LazyString
    summary: LazyString


LESSONS = {
    "short": LessonInfo(
        15,
        _l("Break a chatbot"),
        _l("Ages 13 and up"),
        _l("Pupils train a robot and a chatbot on their own taste, and watch both cheat."),
    ),
    "full": LessonInfo(
        50,
        _l("Whose taste wins?"),
        _l("Ages 13 to 18"),
        _l("The story, then one bot for the whole class, and an argument about who should rate."),
    ),
    "lab": LessonInfo(
        90,
        _l("RLHF from the inside"),
        _l("University lab"),
        _l("Students fit a reward model by hand, over-optimise it, and compare three repairs."),
    ),
}


class LessonForm(NamedTuple):
    page_file: str
    parameters: dict[str, str]  # every setting but `start`, as a URL parameter
    settings: SiteSettings
    environment: RouteEnvironment


def get_selected_lesson(state: State) -> str | None:
    """Return a key of LESSONS, or None if no lesson is selected."""
    return name if (name := state.get_text("ready-lesson")) in LESSONS else None


def get_site_defaults(state: State) -> dict[str, str]:
    """Return each setting's value in this build, which applies when a URL omits the setting."""
    overrides: dict[str, str] = json.loads(state.client_context.get("defaults", "{}"))
    return {name: setting.default for name, setting in SETTINGS.items()} | overrides


def _get_page_file(state: State) -> str:
    return state.get_text("page", RATE_PAGE)


def has_question_count(state: State) -> bool:
    """Return whether the `questions` setting applies to the form's page."""
    return _get_page_file(state) == RATE_PAGE


def needs_share_panel(state: State) -> bool:
    """Return whether hiding the share panel would leave a ready lesson without its class code."""
    has_assessment = state.get_text("check", get_site_defaults(state)["check"]).lower() == "on"
    story_shows_code = has_assessment and _get_page_file(state) == LESSON_DRAFTS["page"]
    return bool(get_selected_lesson(state)) and not story_shows_code


def is_form_edited(state: State) -> bool:
    controls = ("page", "address", *SETTINGS, *(f"show-{panel}" for panel in PANELS))
    return any(map(state.get_text, controls))


def parse_form(state: State) -> LessonForm:
    """Return the validated form. Raises UserError for the first invalid field."""
    defaults = get_site_defaults(state)
    parameters = {
        name: state.get_text(name, defaults[name]).strip() or setting.default
        for name, setting in SETTINGS.items()
    }
    hidden = parse_settings(defaults).hide
    optional = [panel for panel in PANELS if panel != "share" or not needs_share_panel(state)]
    parameters["hide"] = ",".join(
        panel for panel in optional if not state.is_checked(f"show-{panel}", panel not in hidden)
    )
    if not has_question_count(state):
        parameters["questions"] = defaults["questions"]
    parameters["answers"] = remove_name(parameters["answers"])
    parameters["room"] = format_room(parse_room(parameters["room"]))
    del parameters["start"]  # a link's path selects the page
    settings = parse_settings(parameters)
    environment = get_environment(settings.room)
    decode_prepared_answers(environment, settings.answers)  # raises if they are invalid
    return LessonForm(_get_page_file(state), parameters, settings, environment)


def try_parse_form(state: State) -> LessonForm | None:
    """Return None if the form is invalid. The builder section reports the error."""
    try:
        return parse_form(state)
    except UserError:
        return None
