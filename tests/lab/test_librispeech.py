import hashlib
import io
import tarfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pooch
import pytest

from crowdtext import InputError
from crowdtext.lab.listening import librispeech

MEMBERS = {
    "61/70968/61-70968-0018.flac": b"wanted",
    "61/70968/61-70968-0019.flac": b"other",
    "61/70968/61-70968.trans.txt": b"61-70968-0018 IT'S A TEST\n61-70968-0019 NOT THIS\n",
}


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def test_the_clips_are_taken_from_the_archive_and_checked(tmp_path, monkeypatch, write):
    with tarfile.open(tmp_path / "test-clean.tar.gz", "w:gz") as archive:
        for name, content in MEMBERS.items():
            member = tarfile.TarInfo(f"LibriSpeech/test-clean/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    monkeypatch.delenv("CROWDTEXT_DATA", raising=False)
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setattr(librispeech, "CLIPS", write("clip,utterance\n59,61-70968-0018\n"))
    monkeypatch.setattr(librispeech, "ARCHIVE_HASH", sha256((tmp_path / "test-clean.tar.gz").read_bytes()))
    monkeypatch.setattr(librispeech, "RECORDINGS_HASH", sha256(sha256(b"wanted").encode()))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        monkeypatch.setattr(
            librispeech, "ARCHIVE", f"http://127.0.0.1:{server.server_port}/test-clean.tar.gz"
        )
        Thread(target=server.serve_forever, daemon=True).start()
        clips = librispeech.load_clips()
        server.shutdown()
    ((task, speaker, path, truth),) = clips.itertuples()
    assert (task[-18:], speaker, path.read_bytes(), truth) == (
        "/test-clean/59.mp3",
        "61",
        b"wanted",
        "it's a test",
    )
    path.write_bytes(b"changed")
    with pytest.raises(InputError, match="wrong checksum"):
        librispeech.load_clips()
