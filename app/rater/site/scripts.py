"""Bundles and minifies the site's JavaScript and CSS with Deno."""

from pathlib import Path

from rater.site.toolchain import RESOURCE_DIRECTORY, STATIC_DIRECTORY, get_cache_entry, run_deno

_BUNDLE_COMMAND = ("bundle", "--platform=browser", "--minify", "--outdir")
# static/worker.js imports this by a relative path, so the wheel has a copy among its resources.
_PYODIDE_PATCHES = RESOURCE_DIRECTORY / "app/rater/site/pyodide/patches.js"


def bundle_scripts() -> dict[str, bytes]:
    """Return app.js, scorm.js, style.css, the workers and the lazy libraries, by file name."""

    def bundle_all(directory: Path) -> None:
        command = (*_BUNDLE_COMMAND, directory)
        run_deno("bundle the stylesheet", *command, STATIC_DIRECTORY / "style.css")
        # Unlike a module, a classic script runs from file:// or a sandbox and can report errors.
        for name in ("app.js", "shim/scorm.js"):
            run_deno("bundle the pages", *command, "--format=iife", STATIC_DIRECTORY / name)
        run_deno(
            "bundle the workers",
            *command,
            STATIC_DIRECTORY / "worker.js",
            STATIC_DIRECTORY / "sw.js",
        )
        run_deno("bundle the libraries", *command, *STATIC_DIRECTORY.glob("lazy/*.js"))

    scripts = [_PYODIDE_PATCHES, *sorted(STATIC_DIRECTORY.rglob("*.js"))]
    stylesheets = sorted(STATIC_DIRECTORY.rglob("*.css"))
    inputs = [RESOURCE_DIRECTORY / "deno.lock", Path(__file__), *stylesheets, *scripts]
    directory = get_cache_entry("scripts", map(Path.read_bytes, inputs), bundle_all)
    return {path.name: path.read_bytes() for path in sorted(directory.glob("*.*"))}
