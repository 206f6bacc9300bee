"""The public data files: found under `CROWDTEXT_DATA` or downloaded, and always checked against a hash."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import pooch

from crowdtext.errors import InputError
from crowdtext.runtime.files import sha256

HOST = "https://raw.githubusercontent.com"
_SEMEVAL = "RiTUAL-UH/SemEval2020_Task10_Emphasis_Selection/83afe550782bb28a353a4c02a04fab92890d647b"
_VLDB = "Toloka/VLDB2021_Crowd_Science_Challenge/56c84398842381e30f619db2d30446da36c75ef3/data"
_CROWDSPEECH = "Toloka/CrowdSpeech/7a43b79ef02bd91790b9d499136e3b9697e1123d/data"
_CROWDWSA = "garfieldpigljy/CrowdWSA2019/2cb655639c9ffbf16b328c34a04b60c6d3920f95/data"


@dataclass(frozen=True)
class DataFile:
    """Where a file is published, and the hashes that it may have: SHA-256, or git's id of the blob."""

    source: str
    hashes: tuple[str, ...]

    @property
    def url(self) -> str:
        return f"{HOST}/{self.source}"

    def matches(self, path: Path) -> bool:
        blob_id = hashlib.sha1(b"blob %d\0%b" % (path.stat().st_size, path.read_bytes())).hexdigest()
        return sha256(path) in self.hashes or blob_id in self.hashes


FILES = {
    "semeval2020/train.txt": DataFile(
        f"{_SEMEVAL}/train_dev_data/train.txt",
        ("d2e91bcb9d1ccd3784044110ab3dff78c8734eb49cb6d1602ceca3e802fba5dc",),
    ),
    "semeval2020/dev.txt": DataFile(
        f"{_SEMEVAL}/train_dev_data/dev.txt",
        ("7e0b80fce1c5d6bbd5638e57e577c15ac95f06b1bf58972f907bbe5fea4b8dde",),
    ),
    "semeval2020/test_data.txt": DataFile(
        f"{_SEMEVAL}/test_data/test_data.txt",
        ("bb6dbb7b56c6eaa7c4968e6a258083cb25b46a631fd612ab9c0008a98a20c7be",),
    ),
    "vldb2021/test/responses.csv": DataFile(
        f"{_VLDB}/test/responses.csv",
        ("2f3e906c25e39e190f9954e5dd2ff87c4c6d4de4ac23967d4f89f00b860f621d",),
    ),
    "vldb2021/test/gt.csv": DataFile(
        f"{_VLDB}/test/gt.csv",
        (
            "7db923ccd5063ea26b2a2a4035f8aa4a84bc2a052c8911fa1d9b77b93fbfe298",
            # The same file without the compact protocol's reserved tasks.
            "03db1fe466d0b11724f66d16e9c1b85968bc1cf1f4360e3a0304925c7458890e",
        ),
    ),
    "vldb2021/train/responses.csv": DataFile(
        f"{_VLDB}/train/responses.csv", ("61210c150fc770a2ee07f8da3d42602fc41397fe",)
    ),
    "vldb2021/train/gt.csv": DataFile(
        f"{_VLDB}/train/gt.csv", ("d0b558246e840a45506f04549ecc3062dc6144c5fe40a12bda003c8a036c7a7b",)
    ),
    "crowdspeech/crowdspeech-dev-clean-crowd.tsv": DataFile(
        f"{_CROWDSPEECH}/crowdspeech-dev-clean-crowd.tsv",
        ("1f4f71afab68528d45c58a3292f7246ba7e7b82c1c0d35e7a6ebd955eaf0e8cb",),
    ),
    "crowdspeech/crowdspeech-dev-clean-gt.txt": DataFile(
        f"{_CROWDSPEECH}/crowdspeech-dev-clean-gt.txt",
        ("a57b56c235f206ec208379f10cc42234ab306fbd2c2df8de485253d7074dc67d",),
    ),
    "crowdspeech/crowdspeech-dev-other-crowd.tsv": DataFile(
        f"{_CROWDSPEECH}/crowdspeech-dev-other-crowd.tsv",
        ("25985223d43eb2108ba0b30bfb83b53ab13e8befdece1c57af56ab991e382cf7",),
    ),
    "crowdspeech/crowdspeech-dev-other-gt.txt": DataFile(
        f"{_CROWDSPEECH}/crowdspeech-dev-other-gt.txt",
        ("8014ff4cea0e92dce77790d33f2ba537a5aeb5ad4ccbe16df862e15c246e45c4",),
    ),
    "crowdwsa2019/CrowdWSA2019_T1_gt.tsv": DataFile(
        f"{_CROWDWSA}/CrowdWSA2019_T1_gt.tsv",
        ("36d7d2d2a1105f245e77f6e205ff07ca8b6ad0320d9a97f768d18ea83a971ca1",),
    ),
    "crowdwsa2019/CrowdWSA2019_T1_label_anonymous.tsv": DataFile(
        f"{_CROWDWSA}/CrowdWSA2019_T1_label_anonymous.tsv",
        ("127c5a2d9e3e16acbbe752dc82cabb78c8d736c70cd5f6ede7c858924ae7f583",),
    ),
}


def locate(name: str) -> Path:
    """The checked path of one of `FILES`. With `CROWDTEXT_DATA` set, nothing is downloaded."""
    file = FILES[name]
    if not (folder := os.environ.get("CROWDTEXT_DATA")):
        return _download(name, file)
    path = Path(folder, name).expanduser().resolve()
    cure = f"Save {file.url} there, or unset CROWDTEXT_DATA to have it downloaded."
    if not path.is_file():
        raise InputError(f"{path}: is missing. {cure}")
    if not file.matches(path):
        raise InputError(f"{path}: has the wrong checksum, so it is cut short or changed. {cure}")
    return path


def _download(name: str, file: DataFile) -> Path:
    path = Path(pooch.os_cache("crowdtext"), name)
    if path.is_file() and file.matches(path):
        return path
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    cure = f"Try again, or save it as {name} in a folder and point CROWDTEXT_DATA at that folder."
    try:
        # Checked below, because pooch can't check a git blob id.
        pooch.HTTPDownloader()(file.url, path, None)
    except OSError as error:
        path.unlink(missing_ok=True)
        raise InputError(f"{file.url}: the download failed ({type(error).__name__}). {cure}") from error
    if not file.matches(path):
        path.unlink()
        raise InputError(f"{file.url}: the download has the wrong checksum. {cure}")
    return path
