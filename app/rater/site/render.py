"""Renders the Jinja templates, and prerenders each page's initial views."""

import inspect
import re
from base64 import b64encode
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import Any, cast

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup

from rater.errors import UserError
from rater.locales import LazyString, MessageCatalog, get_catalog, translate_message
from rater.pages.teach import form
from rater.site.bindings import check_bindings
from rater.site.config import read_config
from rater.site.pages import PAGES_BY_FORMAT, PageSpec
from rater.site.toolchain import RESOURCE_DIRECTORY
from rater.state.room_format import format_room
from rater.worker.protocol import Request, handle_request


@pass_context
def _render_section(context: Context, name: str, **values: object) -> Markup:
    """Render a section's template, and set `data-section` on its single root element."""
    package, *_, template = name.split(".")
    html = render_template(f"{package}/{template}.html", **{**context.get_all(), **values})
    return Markup(re.sub(r"<\w+", rf'\g<0> data-section="{name}"', html, count=1))


def _translate_to_html(singular: str, plural: str = "", n: float = 1) -> str:
    """Translate a message, escaping quotes outside tags so that they cannot end an attribute."""
    return re.sub(r'"(?![^<]*>)', "&quot;", translate_message(singular, plural, n))


def _get_short_source(function: Callable[..., object]) -> str:
    """Return the source of `function`, with its docstring cut to the summary line."""
    return re.sub(
        r'(?s)(?<=:\n)( +"""[^\n]*(?<!"""))\n.*?"""', r'\1"""', inspect.getsource(function)
    )


@cache
def get_jinja_environment() -> Environment:
    environment: Any = Environment(
        loader=FileSystemLoader(RESOURCE_DIRECTORY / "templates"),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.install_gettext_callables(_translate_to_html, _translate_to_html, newstyle=True)
    environment.policies["ext.i18n.trimmed"] = True
    environment.policies["json.dumps_kwargs"] = {
        "separators": (",", ":"),
        "ensure_ascii": False,
        "default": LazyString.__str__,
    }
    environment.filters["base64"] = lambda content: b64encode(content).decode()
    environment.filters["source"] = _get_short_source
    environment.globals["section"] = _render_section
    environment.globals["get_catalog"] = get_catalog
    environment.globals["python"] = lambda module: import_module(f"rater.{module}")
    environment.globals["ui"] = environment.get_template("components.html").module
    return cast(Environment, environment)


def render_template(template: str, /, **context: Any) -> str:
    return get_jinja_environment().get_template(template).render(context)


def _render_markup(
    page: PageSpec, format_name: str, defaults: Mapping[str, str], languages: Sequence[str]
) -> str:
    context = {"course": PAGES_BY_FORMAT[format_name], "defaults": defaults, "languages": languages}
    return render_template(f"{page.name}.html", page=page, format=format_name, **context)


@cache
def get_page_sections(page: PageSpec) -> dict[str, bool]:
    """Check the page's bindings, and map each section to whether it is initially visible."""
    return check_bindings(page.name, _render_markup(page, "site", read_config(None), []))


def _prerender_views(page: PageSpec, settings: dict[str, str]) -> dict[str, Any]:
    sections = [name for name, is_visible in get_page_sections(page).items() if is_visible]
    response = handle_request(
        Request(sections=sections, settings=settings, log=[], frames={}, client_context={})
    )
    if response["type"] == "user_error":
        raise UserError(response["message"])
    assert response["type"] == "views"
    content = {name: settings[name] for name in ("room", "seed", "answers")}
    return {"content": content, "views": response["views"]}


def render_page(
    page: PageSpec,
    format_name: str,
    defaults: dict[str, str],
    languages: Sequence[str],
    catalog: MessageCatalog,
) -> str:
    """Render a page with the empty log's views, and with `catalog` for Python's messages."""
    prerendered = [_prerender_views(page, defaults)]
    if (
        page.file == form.LESSON_DRAFTS["page"]
    ):  # Python starts late when a whole class loads this page
        lesson_settings = {
            "room": format_room(form.LESSON_ROOM),
            "seed": str(form.LESSON_SEED),
            "answers": "",
        }
        prerendered.append(_prerender_views(page, defaults | lesson_settings))
    markup = Markup(_render_markup(page, format_name, defaults, languages))
    return render_template(
        "page.html", page=page, markup=markup, prerendered=prerendered, catalog=catalog
    )
