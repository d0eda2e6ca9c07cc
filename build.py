"""Run the project from a checkout with nothing but Python 3.14 or newer.

python3 build.py [serve | build | lesson | policy | fit] ...   the `rater` command
python3 build.py serve --watch                                 reload the browser on each edit
python3 build.py test                                          lint, types and the default tests
python3 build.py test --fast | --slow                          the unit tests, or the slow tier
python3 build.py test PYTEST_OPTIONS                           only the selected tests
python3 build.py bench [names]                                 the benchmarks
python3 build.py film                                          record the README's animation
python3 build.py words                                         update the .po files
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "installed.json"
EXTRAS = {"test": ["dev"], "bench": ["dev", "bench"], "film": ["dev", "bench"]}


def prepare_venv(extras: list[str]) -> None:
    """Install the project into .venv with `extras`, unless STAMP shows that it is current.

    A .venv that another interpreter created, or that has moved, is recreated.
    """
    stamp = json.loads(STAMP.read_bytes()) if STAMP.exists() and PYTHON.exists() else {}
    environment = [sys.version, sys.base_prefix, str(ROOT)]
    project_hash = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    if stamp.get("environment") != environment:
        create_venv()
    elif stamp["project_hash"] == project_hash and set(extras) <= set(stamp["extras"]):
        return
    print("Installing the project's tools into .venv.", file=sys.stderr, flush=True)
    target = f"{ROOT}[{','.join(extras)}]" if extras else str(ROOT)
    if subprocess.call([PYTHON, "-m", "pip", "install", "-q", "-e", target], stdout=sys.stderr):
        sys.exit("Could not install the project's tools. pip's message is above.")
    stamp = {"environment": environment, "project_hash": project_hash, "extras": extras}
    STAMP.write_text(json.dumps(stamp))


def create_venv() -> None:
    """Create an empty .venv. On Debian and Ubuntu, the venv module is a separate package."""
    # In an activated .venv, sys.executable is a link that --clear deletes.
    interpreter = Path(sys.executable).resolve()
    if subprocess.call([interpreter, "-m", "venv", "--clear", str(VENV)], stdout=sys.stderr):
        hint = " Try: sudo apt-get install python3-venv" if shutil.which("apt-get") else ""
        sys.exit(f"Could not create {VENV}.{hint}")


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 14):
        sys.exit("You Are the Rater needs Python 3.14 or newer.")
    if arguments[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return 0
    if not arguments or arguments[0].startswith("-"):
        arguments = ["build", *arguments]
    command, *options = arguments
    prepare_venv(EXTRAS.get(command, []))
    try:
        if command in EXTRAS:
            script = ROOT / "tests" / f"run_{command}.py"
            return subprocess.call([PYTHON, script, *options], cwd=ROOT)
        # -P keeps a user's own rater.py, or this file, from shadowing a package.
        module = "rater.site.extraction" if command == "words" else "rater"
        return subprocess.call([PYTHON, "-P", "-m", module, *arguments])
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
