"""Downloads from a hub of the test's own, which breaks off."""

import hashlib
import logging
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import transformers
from huggingface_hub import constants

from crowdtext import InputError
from crowdtext.runtime.models.hub import download
from crowdtext.runtime.models.pretrained import loading_quietly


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
def hub(tiny_llama, tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.folder, address = tiny_llama, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", address)
        monkeypatch.setattr("time.sleep", lambda _: None)
        monkeypatch.setenv("DISABLE_SAFETENSORS_CONVERSION", "1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()


@pytest.mark.parametrize("cut", ["config.json", "model.safetensors"])
def test_an_interrupted_download_gives_one_message_and_can_be_repeated(hub, cut, tmp_path, caplog):
    hub.cut = cut
    with pytest.raises(InputError, match=r"my/model: .*download failed.*run again"):
        download("my/model", cut)
    assert not [each for each in caplog.records if each.levelno >= logging.WARNING]
    assert not list(tmp_path.rglob("*.incomplete"))
    hub.cut = None
    assert (download("my/model", cut) / cut).read_bytes() == (hub.folder / cut).read_bytes()


def test_nor_does_transformers_hide_the_cause(hub):
    hub.cut = "model.safetensors"
    with pytest.raises(InputError, match="download failed"), loading_quietly("my/model"):
        transformers.AutoModel.from_pretrained("my/model", use_safetensors=True)
