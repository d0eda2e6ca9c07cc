"""Drives Firefox and WebKit through a minimal WebDriver client."""

import json
import os
import shutil
import socket
import subprocess
import time
from base64 import b64decode
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import Request, urlopen

import pytest


class WebDriver:
    def __init__(self, port, capabilities):
        self.address = f"http://127.0.0.1:{port}"
        for _ in range(100):
            with suppress(OSError):
                if self.send_command("/status")["ready"]:
                    break
            time.sleep(0.1)
        session = self.send_command("/session", {"capabilities": {"alwaysMatch": capabilities}})
        self.address += f"/session/{session['sessionId']}"

    def send_command(self, path, body=None, method=None):
        data = None if body is None else json.dumps(body).encode()
        request = Request(self.address + path, data, {"Content-Type": "application/json"})
        request.method = method or request.get_method()
        with urlopen(request, timeout=90) as reply:
            return json.load(reply)["value"]

    def navigate(self, url):
        self.send_command("/url", {"url": url})

    def run_script(self, script):
        return self.send_command("/execute/sync", {"script": f"return {script}", "args": []})

    def wait_until(self, script):
        """Poll `script` until its value is truthy, and return that value."""
        for _ in range(600):
            if value := self.run_script(script):
                return value
            time.sleep(0.1)
        pytest.fail(
            f"Timed out waiting for: {script}\n{self.run_script('document.body.innerText')[:600]}"
        )

    def click(self, selector):
        [element] = self.send_command(
            "/element", {"using": "css selector", "value": selector}
        ).values()
        self.send_command(f"/element/{element}/click", {})

    def resize(self, width, height):
        self.send_command(
            "/window/rect", {"width": width, "height": height + 90}
        )  # with the toolbar

    def take_screenshot(self):
        return b64decode(self.send_command("/screenshot"))


@contextmanager
def start_webdriver(program, capabilities):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen([program, f"--port={port}"]) as process:
        try:
            driver = WebDriver(port, capabilities)
            yield driver
            driver.send_command("", method="DELETE")
        finally:
            process.terminate()


def require_program(program):
    return shutil.which(program) or pytest.skip(f"needs {program}")


@pytest.fixture(scope="module", params=["webkit", "FIREFOX", "OLDEST_FIREFOX"])
def webdriver(request):
    """WebKit, or the Firefox in the conda environment that an environment variable names."""
    name = request.param
    if name == "webkit":
        session = start_webdriver(require_program("WebKitWebDriver"), {})
    else:
        programs = Path(os.environ.get(name) or pytest.skip(f"needs {name}"), "bin")
        options = {"binary": str(programs / "FirefoxApp/firefox"), "args": ["-headless"]}
        session = start_webdriver(programs / "geckodriver", {"moz:firefoxOptions": options})
    with session as engine:
        engine.name = name.lower()
        yield engine


@pytest.fixture
def engine(webdriver):
    webdriver.resize(1366, 650)
    return webdriver
