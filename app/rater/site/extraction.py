"""Extracts messages from the code and templates. Run this module to update the .po files."""

from io import BytesIO

from babel.messages import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import write_po

from rater.site.toolchain import PACKAGE_DIRECTORY, RESOURCE_DIRECTORY
from rater.site.translations import ENGLISH_PO_PATH, LOCALE_DIRECTORY, read_po_file

_KEYWORDS = {
    "_l": None,
    "lazy_gettext": None,
    "lazy_ngettext": (1, 2),
    "_": None,
    "gettext": None,
    "ngettext": (1, 2),
}
_SOURCES = {
    PACKAGE_DIRECTORY: ("**.py", "python"),
    RESOURCE_DIRECTORY / "templates": ("**.html", "jinja2"),
}


def extract_messages() -> Catalog:
    catalog = Catalog("en", header_comment="")
    for directory, (pattern, method) in _SOURCES.items():
        options = {pattern: {"trimmed": "true", "newstyle_gettext": "true", "silent": "false"}}
        for file, _, message, _, _ in extract_from_dir(
            directory, [(pattern, method)], options, _KEYWORDS
        ):
            catalog.add(message, locations=[(file.replace("\\", "/"), 0)])
    return catalog


def serialize_catalog(catalog: Catalog) -> bytes:
    """Serialize as a .po file, omitting line numbers and dates to keep diffs small."""
    header = [
        *catalog.header_comment.splitlines(),
        'msgid ""',
        'msgstr ""',
        f'"Language: {catalog.locale_identifier}\\n"',
        '"Content-Type: text/plain; charset=utf-8\\n"',
        f'"Plural-Forms: {catalog.plural_forms}\\n"',
    ]
    buffer = BytesIO()
    write_po(
        buffer, catalog, width=100, omit_header=True, include_lineno=False, ignore_obsolete=True
    )
    return "\n".join([*header, "", ""]).encode() + buffer.getvalue()


def update_po_files() -> None:
    """Rewrite every .po file. A reworded message keeps its translation, marked fuzzy."""
    template = extract_messages()
    ENGLISH_PO_PATH.write_bytes(serialize_catalog(template))
    for path in set(LOCALE_DIRECTORY.glob("*.po")) - {ENGLISH_PO_PATH}:
        translation = read_po_file(path)
        translation.update(template)
        path.write_bytes(serialize_catalog(translation))


if __name__ == "__main__":
    update_po_files()
