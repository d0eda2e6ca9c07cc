"""Builds the service worker and the web app manifest, for offline use and installation."""

import json
from collections.abc import Mapping, Sequence

from rater.locales import get_catalog, lazy_gettext as _l
from rater.site.assets import Asset
from rater.site.pages import PAGES
from rater.site.scripts import bundle_scripts

# The page caches the xz assets itself. File readers and teachers' pages are not precached.
_SHARED_ASSET_NAMES = "app style worker runtime loader xz plot editor icon".split()


def build_service_worker(assets: Mapping[str, Asset], languages: Sequence[str]) -> bytes:
    def get_sizes(names: Sequence[str]) -> dict[str, int]:
        return {assets[name].url: len(assets[name].content) for name in names}

    pages = [page for page in PAGES if page.nav_group != "teaching"]
    cache_lists = {
        "pages": [page.file for page in pages],
        "shared": get_sizes([*_SHARED_ASSET_NAMES, *(f"python-{page.name}" for page in pages)]),
        "languages": {
            code: get_sizes([f"{code}-{page.name}" for page in pages]) for code in languages
        },
        "assets": [asset.url for asset in assets.values()],
        "script": assets["app"].url,
    }
    return f"self.LISTS = {json.dumps(cache_lists)};\n".encode() + bundle_scripts()["sw.js"]


def build_manifest(assets: Mapping[str, Asset]) -> bytes:
    """Omits `start_url`, which defaults to the page's URL. static/sw.js makes it explicit."""
    manifest = {
        "name": _l("You Are the Rater"),
        "lang": get_catalog()["language"],
        "scope": ".",
        "display": "standalone",
        "background_color": "#faf6ee",
        "icons": [{"src": assets["icon"].url, "sizes": "512x512", "type": "image/png"}],
    }
    return json.dumps(manifest, default=str).encode()
