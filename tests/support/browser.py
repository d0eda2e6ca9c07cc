"""Finding, installing and launching Chromium."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import gettempdir

from filelock import FileLock

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")


def find_browser():
    return next(filter(None, map(shutil.which, NAMES)), None)


def ensure_browser():
    if find_browser():
        return
    if shutil.which("apt-get") and os.geteuid() == 0:
        quiet = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
        subprocess.check_call(["apt-get", "update", "-qq"], env=quiet)
        subprocess.check_call(["apt-get", "install", "-y", "-qq", "chromium"], env=quiet)
    else:
        subprocess.check_call([sys.executable, "-m", "playwright", "install", "chromium"])


def launch_browser(playwright, args=()):
    with FileLock(Path(gettempdir(), "rater-browser-install.lock")):  # one test worker installs it
        ensure_browser()
    return playwright.chromium.launch(executable_path=find_browser(), args=list(args))
