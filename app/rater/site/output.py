"""Writes built files into an output directory that may also contain unrelated files."""

import filecmp
import json
from collections.abc import Mapping
from pathlib import Path
from shutil import copy2

from rater.errors import UserError
from rater.site.toolchain import compute_digest, create_scratch_directory

BUILD_RECORD_NAME = ".rater-build.json"  # {format: {path: checksum}} for each format's last build


def publish_files(files: Mapping[str, bytes], directory: Path, format_name: str) -> None:
    """Write `files` and remove the outdated files of `format_name`. Roll back on failure.

    A file is replaced or removed only if its checksum matches the one that a build recorded.
    If the process is killed, every page still works, and the next build completes the update.
    """
    record = _read_record(directory)
    pending_key = f"{format_name}, unfinished"
    recorded = [*record.get(format_name, {}).items(), *record.pop(pending_key, {}).items()]
    owned = {name: value for name, value in recorded if _has_checksum(directory, name, value)}
    checksums = {name: compute_digest([content]) for name, content in files.items()}
    for name, checksum in checksums.items():
        is_foreign = (directory / name).exists() and name not in owned
        if is_foreign and not _has_checksum(directory, name, checksum):
            raise UserError(
                f"{directory / name} is in the way: it is not from an earlier build, or was edited "
                "since. Move it, or choose another folder with --out."
            )
    changed = [name for name in files if owned.get(name) != checksums[name]]
    outdated = [name for name in owned if name not in files]
    # Write assets before pages and remove them after, so that no page refers to a missing file.
    pending_record = {**record, format_name: owned, pending_key: checksums}
    changes = [
        (BUILD_RECORD_NAME, json.dumps(pending_record, indent=1).encode()),
        *((name, files[name]) for name in sorted(changed, key=_is_asset, reverse=True)),
        *((name, None) for name in sorted(outdated, key=_is_asset)),
        (BUILD_RECORD_NAME, json.dumps({**record, format_name: checksums}, indent=1).encode()),
    ]
    for name in changed:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
    with create_scratch_directory(directory / f".rater-staging-{format_name}") as staging:
        _apply_changes([(directory / name, content) for name, content in changes], staging)


def _is_asset(name: str) -> bool:
    return name.startswith("assets/")


def _apply_changes(changes: list[tuple[Path, bytes | None]], staging: Path) -> None:
    """Replace each path atomically, or remove it if its content is None. Roll back on failure."""
    backups: list[tuple[Path, Path]] = []
    try:
        for index, (path, content) in enumerate(changes):
            backup, staged = staging / f"old-{index}", staging / f"new-{index}"
            if path.exists():
                copy2(path, backup)
            backups.append((path, backup))
            if content is None:
                path.unlink()
            else:
                staged.write_bytes(content)
                staged.replace(path)
    except BaseException:
        for path, backup in reversed(backups):
            if not backup.exists():
                path.unlink(missing_ok=True)
            elif not path.exists() or not filecmp.cmp(backup, path, shallow=False):
                backup.replace(path)
        raise


def _has_checksum(directory: Path, name: str, checksum: str) -> bool:
    path = directory / name
    inside = path.resolve().is_relative_to(directory.resolve())
    return inside and path.is_file() and compute_digest([path.read_bytes()]) == checksum


def _read_record(directory: Path) -> dict[str, dict[str, str]]:
    try:
        record = json.loads((directory / BUILD_RECORD_NAME).read_bytes())
        return {format_name: dict(checksums) for format_name, checksums in record.items()}
    except OSError, ValueError, TypeError, AttributeError:
        return {}
