"""Downloads from a hub of the test's own, which breaks off."""

import hashlib
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

# In a process of its own, since the hub's client reads its address once.
SCRIPT = """
import sys, time
from crowdtext import InputError
from crowdtext.runtime.models.hub import download, loading_by_name
time.sleep = lambda _: None
try:
    {}
except InputError as error:
    sys.exit(str(error))
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        file = self.server.folder / Path(self.path).name
        content = file.read_bytes() if file.is_file() else b""
        self.send_response(200 if content else 404)
        self.send_header("X-Error-Code", "" if content else "EntryNotFound")
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("ETag", hashlib.sha1(content).hexdigest())
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content[:10] if file.name == self.server.cut else content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())


@pytest.fixture
def hub(tiny_llama):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder, server.cut = tiny_llama, "model.safetensors"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def run(statement, hub, home):
    settings = {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HUB_CACHE": str(home),
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "DISABLE_SAFETENSORS_CONVERSION": "1",
        "no_proxy": "127.0.0.1",
    }
    command = [sys.executable, "-c", SCRIPT.format(statement)]
    return subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)


def test_an_interrupted_download_gives_one_message_and_can_be_repeated(hub, tmp_path):
    statement = "print(download('my/model', 'model.safetensors'))"
    (message,) = run(statement, hub, tmp_path).stderr.splitlines()
    assert message.startswith("my/model: can't load this model, because its download failed")
    hub.cut = None
    folder = Path(run(statement, hub, tmp_path).stdout.strip())
    assert (folder / "model.safetensors").read_bytes() == (hub.folder / "model.safetensors").read_bytes()


def test_nor_does_transformers_hide_the_cause(hub, tmp_path):
    statement = "import transformers\n    with loading_by_name(it := 'my/model'): "
    statement += "transformers.AutoModel.from_pretrained(it)"
    (message,) = run(statement, hub, tmp_path).stderr.splitlines()
    assert "download failed" in message
