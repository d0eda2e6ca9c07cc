"""Builds the three output formats (site, single file, SCORM), each as file contents by path."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from rater.locales import ENGLISH, LANGUAGES, MessageCatalog, get_catalog, set_catalog
from rater.site.assets import Asset, build_assets, build_gzip_asset
from rater.site.notices import build_notices
from rater.site.offline import build_manifest, build_service_worker
from rater.site.pages import HOME_PAGE, PAGES, PAGES_BY_FORMAT, PageSpec
from rater.site.render import render_page, render_template
from rater.site.runtime import list_page_modules
from rater.site.scorm_schemas import read_schemas
from rater.site.translations import filter_catalog, load_catalog

Files = dict[str, bytes]

_LEARNER_ASSET_NAMES = (
    "wasm runtime loader stdlib xz python plot popover worker worker-data app style".split()
)
_ASSET_NAMES_BY_FORMAT = {
    "scorm": [*_LEARNER_ASSET_NAMES, "scorm"],
    "single": [*_LEARNER_ASSET_NAMES, "qr", "downloads"],
}


class BuildConfig(NamedTuple):
    """`defaults` maps each setting to its text. `debug` ships Python as source, with tracebacks."""

    defaults: dict[str, str]
    debug: bool = False
    translation: MessageCatalog | None = None  # replaces all built-in languages

    @property
    def default_catalog(self) -> MessageCatalog:
        """The language that the HTML files are prerendered in."""
        return self.translation or load_catalog(self.defaults["lang"].replace("auto", "en"))

    def get_languages(self, format_name: str) -> list[str]:
        """Return all languages for a hosted site, and otherwise only the active one."""
        is_multilingual = format_name == "site" and not self.translation
        return list(LANGUAGES) if is_multilingual else [get_catalog()["language"]]


@contextmanager
def _use_catalog(catalog: MessageCatalog) -> Iterator[None]:
    set_catalog(catalog)
    try:
        yield
    finally:
        set_catalog(ENGLISH)


def render_page_fragment(page: PageSpec, config: BuildConfig, format_name: str) -> str:
    python_catalog = filter_catalog(get_catalog(), list_page_modules(page, config.debug))
    return render_page(
        page, format_name, config.defaults, config.get_languages(format_name), python_catalog
    )


def render_document(
    pages: Sequence[PageSpec],
    config: BuildConfig,
    assets: Mapping[str, Asset],
    format_name: str,
    shell: bool = False,
) -> bytes:
    """Render an HTML file containing `pages`. With `shell`, its inline assets are left empty."""
    asset_index = {
        name: {"url": asset.url, "size": len(asset.content)} for name, asset in assets.items()
    }
    metadata = {
        "defaults": config.defaults,
        "format": format_name,
        "languages": config.get_languages(format_name),
    }
    pages = sorted(pages, key=lambda page: page != HOME_PAGE)  # the first is the default
    return render_template(
        "document.html",
        first=pages[0],
        pages=[render_page_fragment(page, config, format_name) for page in pages],
        assets=assets,
        format=format_name,
        shell=shell,
        notices=build_notices() if format_name == "single" else "",
        site={"assets": asset_index, **metadata},
    ).encode()


def build_site(config: BuildConfig) -> Files:
    """Build an HTML file per page, plus each page and the download shells in every language."""
    assets, files = dict(build_assets(config.debug)), {}
    catalogs = [config.translation] if config.translation else list(map(load_catalog, LANGUAGES))
    for catalog in catalogs:
        with _use_catalog(catalog):
            fragments = {page.name: render_page_fragment(page, config, "site") for page in PAGES}
            for fragment_name, text in {
                **fragments,
                "shells": render_download_shells(config, assets),
            }.items():
                name = f"{catalog['language']}-{fragment_name}"
                assets[name] = build_gzip_asset(name, text.encode())
            files[f"manifest-{catalog['language']}.json"] = build_manifest(assets)
    with _use_catalog(config.default_catalog):
        files |= {page.file: render_document([page], config, assets, "site") for page in PAGES}
        files["sw.js"] = build_service_worker(assets, config.get_languages("site"))
    return {**dict(assets.values()), **files, "third-party-notices.txt": build_notices().encode()}


def build_single_file(config: BuildConfig) -> Files:
    assets = build_assets(config.debug)
    with _use_catalog(config.default_catalog):
        return {"rater.html": _render_single_file(config, assets)}


def build_scorm_package(config: BuildConfig) -> Files:
    assets = build_assets(config.debug)
    with _use_catalog(config.default_catalog):
        files = {
            **_render_scorm_shell(config, assets),
            **dict(_select_assets(assets, "scorm").values()),
        }
    return {"rater-scorm.zip": pack_zip(files)}


def _select_assets(assets: Mapping[str, Asset], format_name: str) -> dict[str, Asset]:
    names = [
        *_ASSET_NAMES_BY_FORMAT[format_name],
        *(f"python-{page.name}" for page in PAGES_BY_FORMAT[format_name]),
    ]
    return {name: assets[name] for name in names}


def _render_single_file(
    config: BuildConfig, assets: Mapping[str, Asset], shell: bool = False
) -> bytes:
    return render_document(
        PAGES_BY_FORMAT["single"], config, _select_assets(assets, "single"), "single", shell
    )


def _render_scorm_shell(config: BuildConfig, assets: Mapping[str, Asset]) -> Files:
    """Return the SCORM package's files, excluding the assets."""
    assets = _select_assets(assets, "scorm")
    files = {
        "index.html": render_document(PAGES_BY_FORMAT["scorm"], config, assets, "scorm"),
        "third-party-notices.txt": build_notices().encode(),
    }
    manifest = render_template("imsmanifest.xml", files=[*files, *dict(assets.values())])
    return {"imsmanifest.xml": manifest.encode(), **read_schemas(), **files}


def render_download_shells(config: BuildConfig, assets: Mapping[str, Asset]) -> str:
    """Return both download formats without assets, as JSON for static/lazy/downloads.js."""
    shells = {
        "single": _render_single_file(config, assets, shell=True),
        "scorm": _render_scorm_shell(config, assets),
    }
    return json.dumps(shells, default=bytes.decode, ensure_ascii=False)


def pack_zip(files: Mapping[str, bytes]) -> bytes:
    """Return a reproducible zip, with fixed timestamps and permissions."""
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, ZIP_DEFLATED)
    return buffer.getvalue()


BUILDERS_BY_FORMAT: dict[str, Callable[[BuildConfig], Files]] = {
    "site": build_site,
    "single": build_single_file,
    "scorm": build_scorm_package,
}
