"""Locates the build's inputs, manages its cache, and runs Deno and pip."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from secrets import token_hex
from urllib.parse import urlsplit
from urllib.request import url2pathname
from zipfile import ZipFile

from filelock import FileLock
from platformdirs import user_cache_path

from rater.errors import UserError

PACKAGE_DIRECTORY = Path(__file__).resolve().parent.parent
# A wheel includes templates/, static/ and Deno's config here. A checkout has them at its root.
_PACKAGED_FILES = PACKAGE_DIRECTORY / "site" / "files"
RESOURCE_DIRECTORY = (
    _PACKAGED_FILES if _PACKAGED_FILES.is_dir() else PACKAGE_DIRECTORY.parent.parent
)
STATIC_DIRECTORY = RESOURCE_DIRECTORY / "static"
CACHE_DIRECTORY = Path(
    os.environ.get("RATER_CACHE") or user_cache_path("you-are-the-rater")
).resolve()
MAX_CACHE_AGE_DAYS = 30  # since a cache entry's last use
DENO_VERSION = "2.9.10"


def run_command(purpose: str, *command: str | Path, env: Mapping[str, str] | None = None) -> str:
    """Run `command` and return its output. On failure, the error reads "Could not `purpose`"."""
    process = subprocess.run(
        command,
        cwd=RESOURCE_DIRECTORY,
        env=env,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if process.returncode:
        raise UserError(
            f"Could not {purpose}.\n{(process.stdout + process.stderr).strip()[-4000:]}"
        )
    return process.stdout


def run_deno(purpose: str, subcommand: str, *arguments: str | Path) -> str:
    """Run a Deno subcommand with the project's config and lock file."""
    lock_options = ["--frozen"] * (subcommand not in ("lint", "fmt"))
    config = ["--config", str(RESOURCE_DIRECTORY / "deno.json"), *lock_options]
    deno_cache = get_cache_entry(
        "npm", [(RESOURCE_DIRECTORY / "deno.lock").read_bytes()], lambda _: None
    )
    settings = {"DENO_DIR": str(deno_cache), "DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"}
    env = {"DENO_TLS_CA_STORE": "mozilla,system", **os.environ, **settings}
    return run_command(purpose, find_deno(), subcommand, *config, *arguments, env=env)


@cache
def find_deno() -> Path:
    """Return Deno's executable: downloaded from PyPI on first use, or else found on the PATH."""
    file_name = "deno.exe" if os.name == "nt" else "deno"

    def download_deno(directory: Path) -> None:
        print("Downloading Deno to build the site.", file=sys.stderr, flush=True)
        wheel = _download_wheel(f"deno=={DENO_VERSION}", directory)
        with ZipFile(wheel) as archive:
            content = archive.read(f"deno-{DENO_VERSION}.data/scripts/{file_name}")
        wheel.unlink()
        (directory / file_name).write_bytes(content)
        (directory / file_name).chmod(0o755)

    cache_key = f"{DENO_VERSION} {sysconfig.get_platform()}".encode()
    try:
        return get_cache_entry("deno", [cache_key], download_deno) / file_name
    except UserError as error:
        if executable := shutil.which("deno"):
            return Path(executable).absolute()
        raise UserError(
            f"{error}\nBuilding the site needs Deno. Check your connection. If pip has no Deno "
            f"for this machine, install Deno {DENO_VERSION} or newer and put it on the PATH."
        ) from None


@cache
def fetch_npm_package(name: str) -> Path:
    """Download a locked npm package if necessary, and return its directory."""
    specifier = json.loads((RESOURCE_DIRECTORY / "deno.json").read_bytes())["imports"][name]
    run_deno(f"download {name}", "cache", specifier)
    url = run_deno(f"find {name}", "eval", f"console.log(import.meta.resolve({name!r}))").strip()
    file = Path(url2pathname(urlsplit(url).path))
    return next(path for path in file.parents if path.parent.name == name.split("/")[-1])


def compute_digest(parts: Iterable[bytes]) -> str:
    return sha256(b"".join(sha256(part).digest() for part in parts)).hexdigest()[:16]


@contextmanager
def create_scratch_directory(directory: Path) -> Iterator[Path]:
    """Create `directory` empty, and remove it on exit.

    On Windows, files moved out of a tempfile directory keep its owner-only access list.
    """
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir(parents=True)
    try:
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)


def get_cache_entry(kind: str, inputs: Iterable[bytes], populate: Callable[[Path], object]) -> Path:
    """Return the cache directory for `inputs`. On a miss, `populate` fills it atomically."""
    directory = CACHE_DIRECTORY / f"{kind}-{compute_digest(inputs)}"
    # The lock prevents a race between reuse and pruning. OSError means a read-only cache.
    with suppress(OSError), FileLock(CACHE_DIRECTORY / "pruning.lock"):
        if directory.is_dir():
            os.utime(directory)
        _prune_cache(kind)
    if not directory.is_dir():
        with create_scratch_directory(_generate_staging_path()) as staging:
            populate(staging)
            try:
                staging.rename(directory)
            except OSError:
                if not directory.is_dir():  # otherwise a concurrent build created it
                    raise
    return directory


def _generate_staging_path() -> Path:
    return CACHE_DIRECTORY / f"unfinished-{token_hex(8)}"


def _prune_cache(kind: str) -> None:
    """Remove entries of `kind`, and unfinished entries, that are older than MAX_CACHE_AGE_DAYS."""
    hash_glob = "[0-9a-f]" * 16
    for directory in [
        *CACHE_DIRECTORY.glob(f"{kind}-{hash_glob}"),
        *CACHE_DIRECTORY.glob(f"unfinished-{hash_glob}"),
    ]:
        if time.time() - directory.stat().st_mtime > MAX_CACHE_AGE_DAYS * 24 * 60 * 60:
            shutil.rmtree(directory.rename(_generate_staging_path()))  # rename is atomic


def _download_wheel(requirement: str, directory: Path, *options: str) -> Path:
    """Download a wheel with pip, which honours the user's index and proxy settings."""
    pip = (sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary", ":all:")
    run_command(f"download {requirement}", *pip, *options, "--dest", directory, requirement)
    return next(directory.glob("*.whl"))


def fetch_wheel(requirement: str) -> Path:
    """Return the path of a cached pure-Python wheel for Pyodide's Python version."""

    def populate(directory: Path) -> None:
        _download_wheel(requirement, directory, "--python-version", "3.14", "--platform", "any")

    return next(get_cache_entry("wheel", [requirement.encode()], populate).glob("*.whl"))
