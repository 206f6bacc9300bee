import hashlib
import subprocess
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from crowdtext import InputError
from crowdtext.lab import datasets

CONTENT = b"task,output\n1,a\n"


@pytest.fixture(autouse=True)
def published(tmp_path, monkeypatch):
    """One data file, on a server of this test's own."""
    folder = tmp_path / "published"
    folder.mkdir()
    (folder / "gt.csv").write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(datasets, "HOST", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setitem(
            datasets.FILES, "set/gt.csv", datasets.DataFile("gt.csv", (hashlib.sha256(CONTENT).hexdigest(),))
        )
        monkeypatch.setattr(datasets.pooch, "os_cache", lambda _: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("CROWDTEXT_DATA", raising=False)
        yield folder / "gt.csv"
        server.shutdown()


def test_a_file_is_downloaded_once_and_again_if_the_copy_is_damaged(published):
    datasets.locate("set/gt.csv").write_bytes(CONTENT[:5])
    assert datasets.locate("set/gt.csv").read_bytes() == CONTENT
    published.unlink()
    assert datasets.locate("set/gt.csv").read_bytes() == CONTENT


def test_a_failed_or_corrupt_download_names_the_cure_and_leaves_nothing(published, tmp_path):
    published.write_bytes(b"other")
    with pytest.raises(InputError, match=r"wrong checksum.*CROWDTEXT_DATA"):
        datasets.locate("set/gt.csv")
    published.unlink()
    with pytest.raises(InputError, match=r"download failed.*CROWDTEXT_DATA"):
        datasets.locate("set/gt.csv")
    assert not list((tmp_path / "cache/set").iterdir())


def test_an_interrupted_download_leaves_nothing_and_can_be_repeated(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(SimpleHTTPRequestHandler, "copyfile", lambda _, file, reply: reply.write(file.read(5)))
        with pytest.raises(InputError, match=r"download failed.*Try again"):
            datasets.locate("set/gt.csv")
    assert not list((tmp_path / "cache/set").iterdir())
    assert datasets.locate("set/gt.csv").read_bytes() == CONTENT


def test_a_local_folder_is_checked_and_never_replaced_by_a_download(tmp_path, monkeypatch):
    monkeypatch.setenv("CROWDTEXT_DATA", str(tmp_path))
    path = tmp_path / "set/gt.csv"
    with pytest.raises(InputError, match=r"is missing\. Save http"):
        datasets.locate("set/gt.csv")
    path.parent.mkdir()
    path.write_bytes(CONTENT[:-1])
    with pytest.raises(InputError, match=r"cut short or changed\. Save http"):
        datasets.locate("set/gt.csv")
    path.write_bytes(CONTENT)
    assert datasets.locate("set/gt.csv") == path


def test_a_blob_id_is_checked_as_git_computes_it(published):
    blob_id = subprocess.check_output(["git", "hash-object", published], text=True).strip()
    assert datasets.DataFile("", (blob_id,)).matches(published)
    assert not datasets.DataFile("", (blob_id[::-1],)).matches(published)


def test_a_folder_is_checked_as_a_whole_wherever_it_comes_from(published, tmp_path, monkeypatch):
    published.with_name("b.txt").write_bytes(b"b")
    own_hashes = hashlib.sha256(CONTENT).hexdigest() + hashlib.sha256(b"b").hexdigest()
    folder = datasets.DataFolder(".", ("gt.csv", "b.txt"), hashlib.sha256(own_hashes.encode()).hexdigest())
    monkeypatch.setitem(datasets.FOLDERS, "published", folder)
    downloaded = datasets.locate_folder("published")
    assert [path.read_bytes() for path in downloaded] == [CONTENT, b"b"]

    monkeypatch.setenv("CROWDTEXT_DATA", str(tmp_path))
    assert datasets.locate_folder("published") == [published, published.with_name("b.txt")]
    published.write_bytes(b"other")
    with pytest.raises(InputError, match="wrong checksum, so a file is changed"):
        datasets.locate_folder("published")
    published.unlink()
    with pytest.raises(InputError, match=r"lacks gt\.csv"):
        datasets.locate_folder("published")
