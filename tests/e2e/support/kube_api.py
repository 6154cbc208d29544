"""A mock of the part of the Kubernetes API that watches a node's pods."""

import json
import queue
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from support.servers import Handler, Server, certificate

Json = dict[str, Any]
NODE = "node-1"


class WatchHandler(Handler):
    server: "KubeApi"

    def do_GET(self) -> None:
        api, url = self.server, urlsplit(self.path)
        query = parse_qs(url.query)
        assert url.path == "/api/v1/pods" and query["watch"] == ["true"]
        assert query["fieldSelector"] == [f"spec.nodeName={NODE}"]
        status = api.status if self.headers["Authorization"] == f"Bearer {api.token}" else 401
        self.close_connection = True
        self.send_response(status)
        self.end_headers()
        if status != 200:
            self.wfile.write(b'{"message": "not now"}')
            return
        events: queue.Queue[Json | None] = queue.Queue()
        api.events = events
        for pod in list(api.pods.values()):
            events.put({"type": "ADDED", "object": pod})
        while event := events.get():
            self.wfile.write(json.dumps(event).encode() + b"\n")


class KubeApi(Server):
    def __init__(self, credentials: Path) -> None:
        credentials.mkdir()
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(*certificate(credentials, "ca"))
        self.credentials = credentials
        self.pods: dict[str, Json] = {}
        self.events: queue.Queue[Json | None] = queue.Queue()
        self.status = 200
        self.rotate_token("first")
        super().__init__(tls=context, handler=WatchHandler)
        self.options = ("--node", NODE, "--kube-api", self.url, "--kube-credentials", credentials)

    def rotate_token(self, token: str) -> None:
        self.token = token
        (self.credentials / "token").write_text(token)

    def put(self, pod: Json) -> None:
        self.pods[pod["metadata"]["uid"]] = pod
        self.events.put({"type": "MODIFIED", "object": pod})

    def expire_watch(self) -> None:
        events = self.events
        events.put({"type": "ERROR", "object": {"kind": "Status", "code": 410}})
        events.put(None)
