"""The builder section: generates links, an embed snippet and download settings from the form."""

import json
from binascii import crc32
from typing import TypedDict
from urllib.parse import urlencode, urlsplit

from rater.core.gridworld.rooms import ROOMS, Room
from rater.errors import UserError, quote_text
from rater.locales import LazyString, get_catalog, lazy_gettext as _l
from rater.pages.common.ratings import decode_prepared_answers
from rater.pages.common.route_environment import get_environment
from rater.pages.teach.form import (
    LessonForm,
    get_selected_lesson,
    get_site_defaults,
    has_question_count,
    is_form_edited,
    needs_share_panel,
    parse_form,
)
from rater.state.class_codes import decode_code, encode_code
from rater.state.reducer import State
from rater.state.room_format import parse_room, parse_rows
from rater.state.settings import SETTINGS, START_PAGES

EMPTY_ROOM = ("##########", "#R.......#", *["#........#"] * 4, "#.......B#", "##########")
ROOM_PRESETS = [
    (_l("The lesson's room"), ROOMS["lesson"]),
    (_l("The hall"), ROOMS["hall"]),
    (_l("The squeeze"), ROOMS["gap"]),
    (_l("An empty room"), EMPTY_ROOM),
]
_HTML_ESCAPES = str.maketrans({"&": "&amp;", '"': "&quot;", "<": "&lt;", ">": "&gt;"})

# The iframe also has a fixed height, for hosts that remove scripts.
_RESIZE_SCRIPT = """<script>addEventListener("message", ({ source, data }) => {
  const frame = [...document.querySelectorAll("iframe")].find((f) => f.contentWindow === source);
  if (frame && data?.rater === "height") frame.height = data.height;
});</script>"""


class LessonLinks(TypedDict):
    link: str | None  # None if the site has no host
    snippet: str | None
    isLocalhost: bool
    preview: str  # a URL in this copy of the site that stores nothing
    roomLink: str | None  # identifies a custom room to the class page
    preset: str  # a download's settings, as JSON
    isPortable: bool  # whether downloads include the form's page


class BuilderSection(TypedDict):
    selected: dict[str, bool]  # by lesson name; set by the page's script
    showSharing: bool
    showHandouts: bool
    hasQuestionCount: bool
    needsSharePanel: bool
    roomRows: Room | None
    roomNote: LazyString | None
    customRoom: str  # the teacher's room, saved when selecting a lesson replaced it
    links: LessonLinks | None
    error: LazyString | None
    mergedAnswers: str | None  # a code: the prepared answers, then those from the preview


def build_builder_view(state: State) -> BuilderSection:
    view = BuilderSection(
        selected={},
        showSharing=is_form_edited(state) or state.is_checked("open-customise"),
        showHandouts=False,
        hasQuestionCount=has_question_count(state),
        needsSharePanel=needs_share_panel(state),
        roomRows=None,
        roomNote=None,
        customRoom=state.get_text("own-room"),
        links=None,
        error=None,
        mergedAnswers=None,
    )
    if "here" not in state.client_context:  # the site's URL is unknown when prerendering
        return view
    try:
        room_text = state.get_text("room", get_site_defaults(state)["room"])
        view["roomRows"] = parse_rows(room_text)
        route_count = len(get_environment(parse_room(room_text)).items)
        view["roomNote"] = _l("This room has %(count)s candidate routes.", count=route_count)
        form = parse_form(state)
        view["showHandouts"] = bool(get_selected_lesson(state))
        view["links"] = links = _build_links(state, form)
        preview_code = state.client_context.get("previewCode")
        if preview_code and state.client_context.get("previewed") == links["preview"]:
            view["mergedAnswers"] = _merge_answers(form, preview_code)
    except UserError as error:
        view["error"] = error.message
        view["roomNote"] = view["roomNote"] or error.message
    return view


def _merge_answers(form: LessonForm, preview_code: str) -> str:
    prepared = decode_prepared_answers(form.environment, form.settings.answers)
    preview_ratings = decode_code(form.environment, preview_code).ratings
    ratings = (prepared.ratings if prepared else []) + preview_ratings
    return encode_code(form.environment, form.settings.seed, "", ratings)


def _build_links(state: State, form: LessonForm) -> LessonLinks:
    page, parameters, defaults = form.page_file, form.parameters, get_site_defaults(state)
    start = START_PAGES.get(page, SETTINGS["start"].default)
    overrides = {name: value for name, value in parameters.items() if value != defaults[name]}
    if state.client_context.get("format") == "single":
        site_url, preview = None, f"{_format_url('', parameters, preview='1')}#{start}"
    else:
        site_url = _parse_base_url(state.client_context["here"])
        origin = "{0.scheme}://{0.netloc}".format(urlsplit(site_url))
        language = {"lang": get_catalog()["language"]} if form.settings.lang == "auto" else {}
        preview = _format_url(page, overrides | language, origin=origin, preview="1")
    is_custom_room = "room" in overrides and parameters["room"] not in ROOMS
    address = state.get_text("address").strip()
    base_url = _parse_base_url(address) if address else site_url
    # Another copy may have been built with other defaults, so links to it list every setting.
    query = overrides if base_url == site_url else parameters

    def build_url(channel: str) -> str:
        return _format_url(f"{base_url}{page}", query, id=_compute_storage_id(state, form, channel))

    preset = {**parameters, "id": _compute_storage_id(state, form, "file"), "start": start}
    return LessonLinks(
        link=base_url and build_url("link"),
        snippet=base_url and build_embed_snippet(build_url("embed")),
        isLocalhost=urlsplit(base_url or "").hostname in ("127.0.0.1", "localhost", "::1"),
        preview=preview,
        roomLink=_format_url("class.html", {"room": parameters["room"]})
        if is_custom_room
        else None,
        preset=json.dumps(preset),
        isPortable=page in START_PAGES,
    )


def build_embed_snippet(url: str) -> str:
    title = str(_l("You Are the Rater")).translate(_HTML_ESCAPES)
    return (
        f'<iframe src="{url.translate(_HTML_ESCAPES)}" title="{title}"\n  width="100%" '
        'height="720" style="border:0" allow="clipboard-write" data-external="1"></iframe>\n'
        + _RESIZE_SCRIPT
    )


def _compute_storage_id(state: State, form: LessonForm, channel: str) -> str:
    """Return the form's `id` setting, or else a hash of the form, class name and `channel`.

    Students' work is stored under this id, so the hash input must never change. It omits `lang`,
    so that a link in another language opens the same work.
    """
    items = form.parameters.items()
    overrides = {name: value for name, value in items if value != SETTINGS[name].default}
    overrides.pop("lang", None)
    if lesson := get_selected_lesson(state):  # the ready lessons have identical settings
        overrides["lesson"] = lesson
    class_name = "".join(state.get_text("class-name").lower().split())
    hash_input = json.dumps([channel, class_name, form.page_file, overrides], sort_keys=True)
    return form.settings.id or f"{crc32(hash_input.encode()):08x}"


def _format_url(path: str, parameters: dict[str, str], **overrides: str) -> str:
    return f"{path}?{urlencode(parameters | overrides, safe=',')}"


def _parse_base_url(url: str) -> str:
    """Return the site's URL with a trailing slash. `url` may be that of one of its pages."""
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise UserError(
            _l(
                "The site's address is %(address)s. It must start with https:// or http://.",
                address=quote_text(url),
            )
        )
    path = parts.path.rpartition("/")[0] if parts.path.endswith(".html") else parts.path.rstrip("/")
    return f"{parts.scheme}://{parts.netloc}{path.replace(' ', '%20')}/"
