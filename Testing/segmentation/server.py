"""A record of published weights, served on loopback."""

import hashlib
import io
import threading
import zipfile
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

from CoronaryTopologyLib.segmentation import named


def zipped(weights):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("pretrained_weights/swin_unetr.pt", "another method")
        archive.writestr("pretrained_weights/cas_net.pt", weights)
    return buffer.getvalue()


class _Record(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.asked.append(self.path)
        if server.hangs_up:
            return
        self.send_response(server.status)
        if server.says_length:
            self.send_header("Content-Length", str(len(server.body)))
        self.end_headers()
        self.wfile.write(server.body[: server.cut_at])

    def log_message(self, *_):
        pass


@contextmanager
def serving(weights, cache, monkeypatch):
    """These `weights` stand for the published ones. Change the server's attributes to make it fail."""
    with HTTPServer(("127.0.0.1", 0), _Record) as server:
        vars(server).update(body=zipped(weights), asked=[], status=200, cut_at=None, says_length=True, hangs_up=False)
        ours = replace(named.PUBLISHED["cas-net"], sha256=hashlib.sha256(weights).hexdigest())
        monkeypatch.setitem(named.PUBLISHED, "cas-net", ours)
        monkeypatch.setenv(named.MIRROR_VARIABLE, f"http://127.0.0.1:{server.server_port}/record/")
        monkeypatch.setenv(named.CACHE_VARIABLE, str(cache))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
