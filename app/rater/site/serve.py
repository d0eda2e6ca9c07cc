"""Serves the site over HTTP on the loopback interface."""

import errno
import os
import socket
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath
from threading import Thread
from urllib.parse import urlsplit

from rater.errors import UserError

DEFAULT_PORT = 8000  # local storage is per origin, so a fixed port keeps the learner's work
_TEXT_SUBTYPES = {".html": "html", ".js": "javascript", ".css": "css", ".txt": "plain"}
_MIME_TYPES = {".png": "image/png"} | {
    suffix: f"text/{subtype}; charset=utf-8" for suffix, subtype in _TEXT_SUBTYPES.items()
}


class _ExclusiveServer(ThreadingHTTPServer):
    """Fails to bind a port that is in use, on every operating system."""

    allow_reuse_address = os.name != "nt"  # on Windows, SO_REUSEADDR binds a port that is in use

    def server_bind(self) -> None:
        # Windows and macOS allow binding 127.0.0.1 while another server listens on 0.0.0.0.
        with socket.socket() as probe:
            probe.settimeout(0.2)
            if self.server_address[1] and probe.connect_ex(self.server_address) == 0:
                raise OSError(errno.EADDRINUSE, "Address already in use")
        super().server_bind()


def serve_files(get_file: Callable[[str], bytes | None], port: int | None) -> None:
    """Serve until interrupted. If `port` is None, use DEFAULT_PORT or else any free port."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            name = urlsplit(self.path).path.lstrip("/") or "index.html"
            if (content := get_file(name)) is None:
                self.send_error(404)
                return
            mime_type = _MIME_TYPES.get(PurePosixPath(name).suffix, "application/octet-stream")
            self.send_response(200)
            self.send_header("Content-Type", mime_type)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Cache-Control", "max-age=31536000" if "/" in name else "no-cache")
            self.send_header("Access-Control-Allow-Origin", "*")  # for sandboxed frames
            self.end_headers()
            self.wfile.write(content)

        def handle(self) -> None:
            with suppress(ConnectionError):  # a reload cancels pending requests
                super().handle()

        def log_message(self, format: str, *args: object) -> None:
            """Disable the request log."""

    try:
        server = _ExclusiveServer(("127.0.0.1", DEFAULT_PORT if port is None else port), Handler)
    except (OSError, OverflowError) as error:
        if port is not None:
            raise UserError(
                f"Cannot use port {port}: {error}. Choose another with --port."
            ) from None
        server = _ExclusiveServer(("127.0.0.1", 0), Handler)
    url = f"http://127.0.0.1:{server.server_port}/"
    print(f"Serving at {url} (Ctrl+C stops it)", flush=True)
    Thread(target=webbrowser.open, args=[url], daemon=True).start()
    with server, suppress(KeyboardInterrupt):
        server.serve_forever()
