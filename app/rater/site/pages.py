"""Lists the site's pages in navigation order, and the pages that each format includes."""

from typing import NamedTuple

from rater.locales import LazyString, lazy_gettext as _l


class PageSpec(NamedTuple):
    """A page. Its template and its script are both called `name`."""

    name: str
    file: str
    label: LazyString
    nav_group: str = "deeper"
    is_portable: bool = False  # included in the single file and, unless for teachers, in SCORM


NAV_GROUPS = {"story": _l("Story"), "deeper": _l("Go deeper"), "teaching": _l("Teaching")}
PAGES = (
    PageSpec("story", "story.html", _l("Story"), "story", is_portable=True),
    PageSpec("rate", "index.html", _l("Rate"), is_portable=True),
    PageSpec("compare", "compare.html", _l("Compare"), is_portable=True),
    PageSpec("scores", "scores.html", _l("Scores"), is_portable=True),
    PageSpec("policy", "policy.html", _l("Policy"), is_portable=True),
    PageSpec("chat", "chat.html", _l("Chatbot"), is_portable=True),
    PageSpec("homework", "homework.html", _l("Homework")),
    PageSpec("own", "own.html", _l("Your data")),
    PageSpec("teach", "teach.html", _l("Teach"), "teaching", is_portable=True),
    PageSpec("classroom", "class.html", _l("Class"), "teaching", is_portable=True),
)
PAGES_BY_FORMAT = {
    "site": PAGES,
    "single": tuple(page for page in PAGES if page.is_portable),
    "scorm": tuple(page for page in PAGES if page.is_portable and page.nav_group != "teaching"),
}
HOME_PAGE = next(page for page in PAGES if page.file == "index.html")
