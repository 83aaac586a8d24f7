"""A loopback server that stands in for every public source, at the manifests' own addresses."""

import hashlib
import re
import shutil
import socket
import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from requests.adapters import HTTPAdapter

from radlib.datasets import download, fetch
from radlib.datasets.manifest import read_dataset
from radlib.folders import source_folder


class Sources:
    """`files` holds bytes by URL. `faults` holds what each next request for a URL meets."""

    def __init__(self, root):
        self.root, self.data = root, root / "data"
        self.files, self.faults, self.asked, self.questions = {}, defaultdict(list), [], []
        self.starts, self.pauses, self.resumes = [], [], True

    def serve(self, dataset, name, content, pin=True):
        url = read_dataset(dataset).urls[name]
        self.files[url] = content
        if pin and read_dataset(dataset).checksums[name]:
            self.pin(dataset, name, content)
        return url

    def pin(self, dataset, name, content):
        """Makes a stand-in's checksum the one that the manifest expects."""
        algorithm = read_dataset(dataset).checksums[name].partition(":")[0]
        self.edit(
            dataset, f'"{name}"', f'"{algorithm}:{hashlib.new(algorithm, content).hexdigest()}"'
        )

    def edit(self, dataset, key, value):
        manifest = self.root / "source" / "data_manifest" / "datasets" / f"{dataset}.toml"
        text, edits = re.subn(
            rf"({re.escape(key)} = )[^ \n]+", rf"\g<1>{value}", manifest.read_text()
        )
        assert edits == 1
        manifest.write_text(text)

    def fetch(self, dataset, *local, answers=(True,)):
        answers = iter(answers)

        def confirm(question):
            self.questions.append(question)
            return next(answers)

        return fetch(dataset, self.data, local=local, confirm=confirm)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sources, url = self.server.sources, "https:/" + self.path
        sources.asked.append(url)
        fault = sources.faults[url].pop(0) if sources.faults[url] else None
        if "zenodo" in url and self.headers["User-Agent"].startswith("python-requests"):
            fault = 403
        if fault == "silent":
            self.rfile.read()  # until the client gives up
            return
        if isinstance(fault, int) or url not in sources.files:
            self.send_response(fault or 404)
            if fault == 429:
                self.send_header("Retry-After", "60")
            self.end_headers()
            return
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if sources.resumes else 0
        sources.starts.append(start)
        content = sources.files[url][start:]
        self.send_response(200 if not start else 206 if content else 416)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        damaged = {"cut": content[: len(content) // 2], "garbled": content[::-1]}
        self.wfile.write(damaged.get(fault, content))

    def log_message(self, *_):
        pass


@pytest.fixture
def sources(tmp_path, monkeypatch):
    shutil.copytree(source_folder() / "data_manifest", tmp_path / "source" / "data_manifest")
    monkeypatch.setenv("RADLIB_SOURCE", str(tmp_path / "source"))
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.sources = Sources(tmp_path)
    server.socket.listen(64)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def rerouted(url):
        return url.replace("https://", f"http://127.0.0.1:{server.server_port}/", 1)

    def send(adapter, request, real=HTTPAdapter.send, **options):
        request.url = rerouted(request.url)
        return real(adapter, request, **options | {"proxies": {}})

    def only_loopback(host, *rest, real=socket.getaddrinfo, **options):
        if host != "127.0.0.1":
            pytest.fail(f"something reached for {host}")
        return real(host, *rest, **options)

    monkeypatch.setattr(HTTPAdapter, "send", send)
    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    no_waiting = SimpleNamespace(sleep=lambda seconds: None)
    monkeypatch.setattr("pooch.core.time", no_waiting)
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=server.sources.pauses.append))
    yield server.sources
    server.shutdown()
    server.server_close()
