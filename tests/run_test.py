"""`build.py test`: runs a tier of tests.

(no arguments)  the linters, then every test that is not slow
--fast          tests/unit, which needs no browser or built assets
--slow          tests/simulation, and the browser tests marked slow

Other arguments go to pytest. Any argument skips the linters, and the browser and assets are then
prepared only by the tests that use them.
"""

import subprocess
import sys

from rater.errors import UserError

# Unlike -n2, -n auto allows --pdb.
PYTEST = [sys.executable, "-m", "pytest", "-q", "-nauto", "--maxprocesses=2", "--dist=worksteal"]
TIER_OPTIONS = {"--fast": "--override-ini=testpaths=tests/unit", "--slow": "-mslow"}
PYTHON_LINTERS = (["ruff", "check"], ["ruff", "format", "--check"], ["mypy"])


def lint_and_build_assets():
    """Return whether all linters pass. The assets are built once here, not by each test worker."""
    from rater.site.assets import build_assets
    from rater.site.toolchain import run_deno

    linters = [subprocess.Popen([sys.executable, "-m", *linter]) for linter in PYTHON_LINTERS]
    try:
        run_deno("pass deno lint", "lint")
        run_deno("pass deno fmt", "fmt", "--check")
        run_deno("pass deno check", "check", "static")
        build_assets(False)
    except UserError as error:
        print(error)
        return False
    finally:
        exit_codes = [linter.wait() for linter in linters]
    return not any(exit_codes)


def main(arguments):
    if not arguments and not lint_and_build_assets():
        return 1
    options = [TIER_OPTIONS.get(argument, argument) for argument in arguments] or ["-mnot slow"]
    return subprocess.call([*PYTEST, *options])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
