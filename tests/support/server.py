"""A static host on loopback that can be slow, strict or broken."""

import gzip
import time
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath
from threading import Event, Lock, Thread
from urllib.parse import urlsplit

# What Moodle knows. It serves everything else as "document/unknown".
MOODLE = {".html": "text/html", ".js": "application/x-javascript", ".css": "text/css"}
TYPES = {**MOODLE, ".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm"}

gzipped = cache(lambda content: gzip.compress(content, 6))


class StaticServer:
    """Serves `files` under a sub-path. While `gate` is cleared, the wasm is held back."""

    def __init__(self, files, types=TYPES, headers=(), compress=False, rate=None, delay=0):
        self.files, self.requests, self.sent = dict(files), [], 0
        self.closed, self.gate = False, Event()
        self.gate.set()
        host, line, free_at = self, Lock(), [0.0]

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_GET(self):
                name = urlsplit(self.path).path.removeprefix("/some/folder/") or "index.html"
                if host.closed:  # a connection can outlast the server
                    raise ConnectionError
                host.requests.append(name)
                if "wasm" in name:
                    host.gate.wait(60)
                time.sleep(delay)
                body = host.files.get(name)
                self.send_response(404 if body is None else 200)
                self.send_header(
                    "Content-Type", types.get(PurePosixPath(name).suffix, "document/unknown")
                )
                self.send_header("Cache-Control", "max-age=600")
                if body and compress and not name.endswith((".zip", ".whl")):
                    body = gzipped(body)
                    self.send_header("Content-Encoding", "gzip")
                for header in dict(headers).items():
                    self.send_header(*header)
                self.send_header("Content-Length", str(len(body or b"")))
                self.end_headers()
                self.send(body or b"")

            def send(self, body):
                size = 16_384 if rate else len(body) or 1
                for start in range(0, len(body), size):
                    chunk = body[start : start + size]
                    if rate:
                        with line:  # all connections share one line; oversleeping is made up for
                            free_at[0] = (
                                max(free_at[0], time.monotonic() - 0.005) + len(chunk) / rate
                            )
                            due = free_at[0]
                        time.sleep(max(due - time.monotonic(), 0))
                    self.wfile.write(chunk)
                    host.sent += len(chunk)

            def handle(self):
                with suppress(ConnectionError):
                    super().handle()

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.origin = f"http://127.0.0.1:{self.server.server_port}"
        self.url = f"{self.origin}/some/folder/"
        Thread(target=self.server.serve_forever, args=[0.05], daemon=True).start()

    def find_asset(self, asset):
        return next(name for name in self.files if name.startswith(f"assets/{asset}."))

    def close(self):
        self.closed = True
        self.gate.set()
        self.server.shutdown()
        self.server.server_close()
