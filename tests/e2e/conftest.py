import pytest
from playwright.sync_api import expect, sync_playwright
from support.browser import launch_browser
from support.page_actions import wait_until_idle
from support.server import StaticServer

from rater.site import formats
from rater.site.config import read_config

expect.set_options(timeout=30_000)

# Each test opens a window and starts Python. Disabling Chromium's WebUI pages and wasm optimisation
# makes that 40% faster. This list replaces Playwright's default list.
DISABLED_FEATURES = """
AvoidUnnecessaryBeforeUnloadCheckSync DestroyProfileOnBrowserClose DialMediaRouteProvider
GlobalMediaControls HttpsUpgrades LensOverlay MediaRouter PaintHolding
ThirdPartyStoragePartitioning BlockOriginHeaderModificationOnRedirect Translate AutoDeElevate
OptimizationHints WebUIOmniboxPopup WebUIOmniboxAimPopup WebUIOmniboxFullPopup InitialWebUI
PreloadTopChromeWebUI SpareRendererForSitePerProcess
"""
BROWSER_ARGUMENTS = [
    f"--disable-features={','.join(DISABLED_FEATURES.split())}",
    "--js-flags=--liftoff-only",
    "--disable-gpu",
]


@pytest.fixture(scope="session")
def files():
    return formats.build_site(formats.BuildConfig(read_config(None)))


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch_browser(playwright, BROWSER_ARGUMENTS)


@pytest.fixture
def serve():
    """Return a function that starts a StaticServer, which is closed after the test."""
    servers = []

    def start_server(files, **options):
        servers.append(StaticServer(files, **options))
        return servers[-1]

    yield start_server
    for server in servers:
        server.close()


@pytest.fixture
def host(serve, files):
    return serve(files)


@pytest.fixture
def context(browser, request):
    """A fresh profile. The test fails on an error, a dialog or a request that leaves loopback."""
    context = browser.new_context(
        viewport={"width": 1366, "height": 650}, has_touch=True, reduced_motion="reduce"
    )
    if not request.node.get_closest_marker("offline"):  # Playwright's own block fails in a sandbox
        context.add_init_script(
            "if (self.ServiceWorkerContainer)"
            " ServiceWorkerContainer.prototype.register = async () => {}"
        )
    context.errors, context.urls = [], []
    context.on("console", lambda m: m.type == "error" and context.errors.append(m.text))
    context.on("weberror", lambda e: context.errors.append(str(e.error)))
    context.on("dialog", lambda d: (context.errors.append(d.message), d.dismiss()))
    context.on("request", lambda r: r.url.startswith("http") and context.urls.append(r.url))
    yield context
    context.close()
    assert context.errors == []
    assert all(url.startswith("http://127.0.0.1:") for url in context.urls)


@pytest.fixture
def open_page(context, host):
    def open_path(path="", ready=True):
        page = context.new_page()
        page.goto(host.url + path)
        return wait_until_idle(page) if ready else page

    return open_path
