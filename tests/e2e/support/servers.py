"""Mock servers on loopback, and what they check of each protocol."""

import base64
import gzip
import json
import re
import socket
import ssl
import subprocess
import threading
import time
import urllib.request
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from support.host import need
from support.profile_json import Profile
from support.protobuf import Pprof, fields

Reply = tuple[int, bytes, Mapping[str, str]]
Series = tuple[dict[str, str], Pprof]
MIB = 1024 * 1024


@dataclass
class Request:
    method: str
    path: str
    headers: Message
    body: bytes
    time: float
    status: int = 0

    @property
    def window(self) -> str:
        return str(self.headers["Idempotency-Key"])

    def profile(self) -> Profile:
        assert self.headers["Content-Type"] == "application/json"
        assert self.headers["Content-Encoding"] == "gzip"
        return Profile(json.loads(gzip.decompress(self.body)))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: "Server"

    def do_POST(self) -> None:
        length = int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        if len(body) < length:
            return
        request = Request(self.command, self.path, self.headers, body, time.monotonic())
        reply = self.server.answer(request)
        status, text, headers = (reply, b"", {}) if isinstance(reply, int) else reply
        request.status = status
        self.server.requests.append(request)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(text))}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text)

    do_PUT = do_POST

    def log_message(self, format: str, *args: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    """Keeps every request, and replies with what `answer` returns."""

    def __init__(
        self,
        answer: Callable[[Request], int | Reply] = lambda _: 200,
        tls: ssl.SSLContext | None = None,
        handler: type[Handler] = Handler,
    ) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.answer = answer
        self.requests: list[Request] = []
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    @property
    def accepted(self) -> list[Request]:
        return [request for request in self.requests if request.status == 200]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def get(url: str, body: bytes | None = None) -> bytes:
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return bytes(reply.read())


def answers(url: str) -> bool:
    with suppress(OSError):
        get(url)
        return True
    return False


def certificate(folder: Path, name: str) -> tuple[Path, Path]:
    """A self-signed one for 127.0.0.1, and its key."""
    cert, key = folder / f"{name}.crt", folder / f"{name}.key"
    options = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
    names = f"-subj /CN={name} -addext subjectAltName=IP:127.0.0.1"
    command = [need("openssl"), *options.split(), *names.split(), "-out", cert, "-keyout", key]
    subprocess.run([str(word) for word in command], check=True, capture_output=True)
    return cert, key


def checked(pairs: list[tuple[str, str]], gzipped: bytes) -> Series:
    labels, profile = dict(pairs), Pprof(gzipped)
    assert len(labels) == len(pairs) <= 30 and labels["__name__"] and labels["service_name"]
    for name, value in pairs:
        assert re.fullmatch(r"[a-zA-Z_][a-zA-Z0-9_]*", name) and 0 < len(value.encode()) <= 2048
    assert not any(profile.labels) and len(profile.values) <= 16000
    return labels, profile


def pyroscope_series(request: Request) -> list[Series]:
    assert request.path.endswith("/push.v1.PusherService/Push")
    assert request.headers["Content-Type"] == "application/proto"
    found = [
        checked(
            [(label[1][0].decode(), label[2][0].decode()) for label in map(fields, series[1])],
            fields(series[2][0])[1][0],
        )
        for series in map(fields, fields(request.body)[1])
    ]
    assert 0 < sum(profile.size for _, profile in found) < 2 * MIB
    return found


def parca_series(request: Request) -> list[Series]:
    assert request.path.endswith("/api/profiles/writeraw")
    assert request.headers["Content-Type"] == "application/json"
    return [
        checked(
            [(label["name"], label["value"]) for label in series["labels"]["labels"]],
            base64.b64decode(series["samples"][0]["rawProfile"], validate=True),
        )
        for series in json.loads(request.body)["series"]
    ]
