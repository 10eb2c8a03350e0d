"""A webhook's receiver, on loopback."""

import base64
import http.server
import json
import shutil
import threading
from pathlib import Path
from typing import Any

from .client import Json
from .stack import run

SECRETS = [f"whsec_{base64.b64encode(bytes(range(n, 2 * n))).decode()}" for n in (24, 61)]


def library_folder(folder: Path) -> Path:
    """Installs the Standard Webhooks project's own library there."""
    shutil.copytree(Path(__file__).parents[1] / "receiver", folder, dirs_exist_ok=True)
    run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", cwd=folder)
    return folder


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: "Receiver"

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        answer = self.server.answer
        self.server.requests.append({"body": body, "headers": dict(self.headers)})
        if answer is None:
            self.rfile.read()  # until the sender gives up
            self.close_connection = True
            return
        if answer < 300:
            self.server.taken.append(json.loads(body))
        self.send_response_only(answer)
        self.send_header("location", self.server.location)
        self.send_header("content-length", "0")
        self.end_headers()


class Receiver(http.server.ThreadingHTTPServer):
    """It answers with the status `answer`, or for None, not at all."""

    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = self.location = f"http://127.0.0.1:{self.server_port}/hook"
        self.answer: int | None = 204
        self.requests: list[Json] = []
        self.taken: list[Json] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *_: Any) -> None:
        self.shutdown()
        self.server_close()

    def posts(self) -> list[str]:
        return [event["data"]["id"] for event in self.taken]
