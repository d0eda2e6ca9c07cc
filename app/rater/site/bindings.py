"""Checks a page's bindings (static/shim/bind.js) against the types of its sections' views."""

from collections.abc import Mapping, Sequence
from html.parser import HTMLParser
from types import NoneType, UnionType
from typing import (
    Any,
    Literal,
    NamedTuple,
    TypedDict,
    Union,
    get_args,
    get_origin,
    get_type_hints,
    is_typeddict,
)

from rater.errors import UserError
from rater.worker.protocol import get_view_builder

type Scope = Mapping[str, Any]  # the type of each name that a path may start with

_VOID_ELEMENTS = {"br", "hr", "img", "input", "link", "meta"}


class StoredUser(TypedDict):
    userId: str
    lastUsed: str


class ShimView(TypedDict):
    """The `shim` value that static/shim/page.js provides to every binding."""

    isLoading: bool
    progress: float
    progressText: str
    failure: dict[str, bool]
    failureDetail: str
    isStale: bool
    storageError: dict[str, bool] | None
    answerCount: int
    hasEvents: bool
    otherUsers: list[StoredUser]
    isNewUser: bool


class _OpenElement(NamedTuple):
    tag: str
    scope: Scope
    is_collapsed: bool = False  # its children are initially hidden


def check_bindings(page: str, html: str) -> dict[str, bool]:
    """Map each section to whether it is initially visible. Raise on an invalid binding."""
    checker = _BindingChecker(page)
    checker.feed(html)
    return checker.sections


class _BindingChecker(HTMLParser):
    def __init__(self, page: str) -> None:
        super().__init__()
        self.page = page
        self.sections: dict[str, bool] = {}
        self.open_elements = [_OpenElement("", {"shim": ShimView})]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        data = {name.removeprefix("data-"): value or "" for name, value in attrs if "data-" in name}
        scope = self.open_elements[-1].scope
        if name := data.get("section"):
            self.sections[name] = not any(parent.is_collapsed for parent in self.open_elements)
            scope = {
                **_get_members(get_type_hints(get_view_builder(name))["return"]),
                "shim": ShimView,
            }
        attribute_paths = [pair.partition(":")[2] for pair in data.get("set", "").split()]
        for path in filter(None, [data.get("text"), *attribute_paths]):
            if _get_members(self._resolve_path(scope, path)) and not path.startswith("!"):
                raise UserError(f"The {self.page} page shows “{path}”, which is no text or number.")
        for path in filter(None, [data.get("if"), data.get("widget", "").partition(":")[2]]):
            self._resolve_path(scope, path)
        if list_path := data.get("each"):
            item_type = self._resolve_path(scope, f"{list_path}.0")
            scope = {**scope, **_get_members(item_type), "it": item_type}
        if tag not in _VOID_ELEMENTS:
            is_collapsed = tag in ("details", "template") and "initially-visible" not in data
            self.open_elements.append(_OpenElement(tag, scope, is_collapsed))

    def handle_endtag(self, tag: str) -> None:
        if tag not in _VOID_ELEMENTS and (open_tag := self.open_elements.pop().tag) != tag:
            raise UserError(f"The {self.page} page closes <{open_tag}> with </{tag}>.")

    def _resolve_path(self, scope: Scope, path: str) -> Any:
        for key in path.removeprefix("!").split("."):
            hint = scope.get(key, scope.get("#" if key.isdecimal() else "*"))
            if hint is None:
                raise UserError(
                    f"The {self.page} page binds “{path}”, but its view has no “{key}”."
                )
            scope = _get_members(hint)
        return hint


def _get_members(hint: Any) -> dict[str, Any]:
    """Return the member types of `hint`, by key. "#" matches any index, and "*" any key."""
    origin, arguments = get_origin(hint) or hint, get_args(hint)
    if origin in (Union, UnionType):
        options = [_get_members(option) for option in arguments if option is not NoneType]
        return {key: member for option in options for key, member in option.items()}
    if is_typeddict(origin):
        type_arguments = {
            variable: argument
            for alias in (hint, *getattr(origin, "__orig_bases__", ()))
            for variable, argument in zip(
                getattr(get_origin(alias), "__parameters__", ()), get_args(alias), strict=False
            )
        }
        fields = get_type_hints(origin)
        return {key: _substitute(member, type_arguments) for key, member in fields.items()}
    if origin is tuple and ... not in arguments:
        return {str(index): member for index, member in enumerate(arguments)}
    if origin in (list, tuple, Sequence):
        return {"#": arguments[0], "length": int}
    if origin in (dict, Mapping):
        keys = get_args(arguments[0]) if get_origin(arguments[0]) is Literal else ["*", "#"]
        return dict.fromkeys(keys, arguments[1])
    return {}


def _substitute(hint: Any, type_arguments: Mapping[Any, Any]) -> Any:
    """Replace the type variables in `hint` with `type_arguments`."""
    if variables := get_origin(hint) and getattr(hint, "__parameters__", ()):
        return hint[tuple(type_arguments.get(variable, variable) for variable in variables)]
    return type_arguments.get(hint, hint)
