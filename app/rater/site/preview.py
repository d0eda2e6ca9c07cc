"""Renders one file for watch.py, which runs this module in a new process to load edited code.

Standard input holds the pickled arguments of `render_file`. The file goes to standard output.
"""

import pickle
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from pathlib import Path

from rater.errors import UserError
from rater.locales import set_catalog
from rater.site import formats
from rater.site.assets import Asset, build_gzip_asset
from rater.site.config import read_config
from rater.site.notices import build_notices
from rater.site.offline import build_manifest
from rater.site.pages import PAGES
from rater.site.translations import load_catalog, read_translation


def render_file(
    url: str, assets: Mapping[str, Asset], config_path: Path | None, translation_path: Path | None
) -> bytes:
    """Return the file that `formats.build_site` would put at `url`, or b"" if there is none."""
    translation = read_translation(translation_path) if translation_path else None
    config = formats.BuildConfig(read_config(config_path), True, translation)
    set_catalog(config.default_catalog)
    pages = {page.name: page for page in PAGES}
    if page := next((page for page in PAGES if page.file == url), None):
        return formats.render_document([page], config, assets, "site")
    if url == "third-party-notices.txt":
        return build_notices().encode()
    if url.startswith("manifest-"):
        return build_manifest(assets)
    if name := next((name for name, asset in assets.items() if asset.url == url), None):
        language, _, part = name.rpartition("-")
        set_catalog(translation or load_catalog(language))
        if part == "shells":
            return build_gzip_asset(
                name, formats.render_download_shells(config, assets).encode()
            ).content
        return build_gzip_asset(
            name, formats.render_page_fragment(pages[part], config, "site").encode()
        ).content
    return b""


if __name__ == "__main__":
    try:
        with redirect_stdout(sys.stderr):  # for print() calls in the code being edited
            content = render_file(*pickle.load(sys.stdin.buffer))
    except UserError as error:
        sys.exit(str(error))
    sys.stdout.buffer.write(content)
