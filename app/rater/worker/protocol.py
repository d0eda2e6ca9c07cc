"""The worker's entry point: handles a JSON request, and returns a response tagged by `type`.

The caller is the shim: the JavaScript in static/shim/. A response depends only on its request, the
message catalog and the user's open files. The shim resends those, so it can replace a worker at any
time. After changing a type here, run `python -m rater.site.typescript`.
"""

import json
from collections.abc import Callable
from importlib import import_module
from typing import Literal, NotRequired, TypedDict

from rater.errors import UserError
from rater.locales import LazyString, MessageCatalog, set_catalog
from rater.pages.common.ratings import find_invalid_event_ids
from rater.state.events import StoredEvent
from rater.state.migrations import merge_events, migrate_events
from rater.state.reducer import State
from rater.state.settings import parse_settings
from rater.worker.progress import LearnerProgress, compute_progress

# Modules that sections import lazily. Each is a separate download.
ON_DEMAND_MODULES = (
    "rater.pages.homework.library",
    "rater.tables.decoding",
    "rater.tables.workbook",
)


class Request(TypedDict):
    sections: list[str]  # the visible parts of the page, each of which needs a view
    settings: dict[str, str]
    log: list[StoredEvent]
    frames: dict[str, int]  # by job name: the index of the frame to show (see state/jobs.py)
    client_context: dict[str, str]  # inputs that are not in the log, such as the page's URL
    catalog: NotRequired[MessageCatalog]  # sent only when it changes


class Effects(LearnerProgress):
    """What the shim must apply, besides rendering the views."""

    invalid_event_ids: list[str]
    frames: dict[str, int]  # by running job: the frame to request next


class ViewsResponse(TypedDict):
    type: Literal["views"]
    views: dict[str, object]  # by section
    effects: Effects


class UserErrorResponse(TypedDict):
    """A setting is invalid."""

    type: Literal["user_error"]
    message: LazyString


class ModuleRequiredResponse(TypedDict):
    """The shim must download one of ON_DEMAND_MODULES, and then repeat the request."""

    type: Literal["module_required"]
    module: str


type Response = ViewsResponse | UserErrorResponse | ModuleRequiredResponse


def get_module_name(section: str) -> str:
    """Return the module of `section`, whose name is PAGE.MODULE or PAGE.MODULE.NAME."""
    return ".".join(["rater.pages", *section.split(".")[:2]])


def get_view_builder(section: str) -> Callable[[State], object]:
    module = import_module(get_module_name(section))
    builder: Callable[[State], object] = getattr(module, f"build_{section.split('.')[-1]}_view")
    return builder


def handle_request(request: Request) -> Response:
    try:
        settings = parse_settings(request["settings"])
        migrated_events = migrate_events(request["log"])
        log = merge_events(request["log"], migrated_events)
        state = State(settings, log, request["frames"], request["client_context"])
        views = {name: get_view_builder(name)(state) for name in request["sections"]}
        progress = compute_progress(state, request["sections"])
    except UserError as error:
        return UserErrorResponse(type="user_error", message=error.message)
    except ModuleNotFoundError as error:
        if error.name not in ON_DEMAND_MODULES:
            raise
        return ModuleRequiredResponse(type="module_required", module=str(error.name))
    progress["updated_events"] = merge_events(migrated_events, progress["updated_events"])
    frames = state.job_runner.requested_frames
    effects = Effects(**progress, invalid_event_ids=find_invalid_event_ids(state), frames=frames)
    return ViewsResponse(type="views", views=views, effects=effects)


def handle_message(message: str) -> str:
    """Return the response to the JSON request `message`, with every LazyString translated."""
    request: Request = json.loads(message)
    if "catalog" in request:
        set_catalog(request["catalog"])
    response = handle_request(request)
    return json.dumps(response, allow_nan=False, separators=(",", ":"), default=LazyString.__str__)
