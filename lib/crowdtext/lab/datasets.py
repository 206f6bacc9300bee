"""The public data files: found under `CROWDTEXT_DATA` or downloaded, and always checked against a hash."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pooch

from crowdtext.errors import InputError
from crowdtext.lab.real_crowds import sources
from crowdtext.runtime.files import replacing, sha256

HOST = "https://raw.githubusercontent.com"
_CURE = "Try again, or save it as {} in a folder and point CROWDTEXT_DATA at that folder."
_SEMEVAL = "RiTUAL-UH/SemEval2020_Task10_Emphasis_Selection/83afe550782bb28a353a4c02a04fab92890d647b"
_CAD21 = "Sreyan88/CAD21-AAAI21/6fbcb4971be2731bf9e4e7e674d3da636d48f509/Dataset/dataset_original"
_VLDB = "Toloka/VLDB2021_Crowd_Science_Challenge/56c84398842381e30f619db2d30446da36c75ef3/data"
_CROWDSPEECH = "Toloka/CrowdSpeech/7a43b79ef02bd91790b9d499136e3b9697e1123d/data"
_CROWDWSA = "garfieldpigljy/CrowdWSA2019/2cb655639c9ffbf16b328c34a04b60c6d3920f95/data"
_PRIMOCK = "Omi-Health/medical-STT-eval/c0e6c11528ec150f5ff98627f8e86c2d6e731c33"
_EARNINGS = "revdotcom/speech-datasets/2f1a8f00bc2bd72e57a459c7ac8dae4041e3e078"
_SEQCROWD = "thanhan/seqcrowd-acl17/2a8a86f9ab4121d16b5abe5437bc764d306b87ae"
_CROWD_NER = "izhx/crowd-NER/50de5ca1073ed55214b29c0a945eeff52237f07d"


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


@dataclass(frozen=True)
class DataFolder:
    """Files that are published side by side, and one hash for all: see `folder_hash`."""

    source: str
    names: tuple[str, ...]
    hash: str


FILES = {
    **{name: DataFile(*each) for name, each in sources.FILES.items()},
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
    "cad21/train-p1.txt": DataFile(
        f"{_CAD21}/train-p1.txt", ("33a906fb7d41c22a92e871dc698e7cc7c6e2f4393e7c4749073b8d91de1d019e",)
    ),
    "cad21/train-p2.txt": DataFile(
        f"{_CAD21}/train-p2.txt", ("99d748e881a0326234c0a786968693c93b424cc75db1f718022eabc337bf79e1",)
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
    "crowdspeech/crowdspeech-test-clean-crowd.tsv": DataFile(
        f"{_CROWDSPEECH}/crowdspeech-test-clean-crowd.tsv",
        ("7ad3834d014ac46eded1dbb574872398bc93b532208f7df2e73eaab0ffceb77c",),
    ),
    "crowdspeech/crowdspeech-train-clean-gt.txt": DataFile(
        f"{_CROWDSPEECH}/crowdspeech-train-clean-gt.txt",
        ("925cdfe3237e84968c9bd962aa5880c346884e55930db2f13dcba20fe1bd0ed9",),
    ),
    "crowdwsa2019/CrowdWSA2019_T1_gt.tsv": DataFile(
        f"{_CROWDWSA}/CrowdWSA2019_T1_gt.tsv",
        ("36d7d2d2a1105f245e77f6e205ff07ca8b6ad0320d9a97f768d18ea83a971ca1",),
    ),
    "crowdwsa2019/CrowdWSA2019_T1_label_anonymous.tsv": DataFile(
        f"{_CROWDWSA}/CrowdWSA2019_T1_label_anonymous.tsv",
        ("127c5a2d9e3e16acbbe752dc82cabb78c8d736c70cd5f6ede7c858924ae7f583",),
    ),
    "conll-mturk/task1.zip": DataFile(
        f"{_SEQCROWD}/task1.zip", ("bee337089cd5ee776f475b50aef7fd670155909c02d0cd360db602ec9e82e10d",)
    ),
    "conll-mturk/data/test.bio": DataFile(
        f"{_CROWD_NER}/data/test.bio", ("bc57d1b91b1847af195e4e9f21fd78c25a268a006d2e225de6dbaf4ec6d54037",)
    ),
}

_CONSULTATIONS = [
    f"day{day}_consultation{number:02}"
    for day, count in [(1, 15), (2, 10), (3, 10)]
    for number in range(1, count + 1)
    if (day, number) not in [(1, 7), (3, 3)]
]
_CALLS = (4320211, 4330115, 4341191, 4344338, 4344866, 4346818, 4346923, 4359732)
_PRIMOCK_SYSTEMS = {
    "assemblyai-universal-3-pro-medical": "7b8de7f2f5953e73de72b72828e9ab671a8c38731ec1c7022854c9e55604e298",
    "deepgram-nova-3-medical": "723cabf4a734ac2baccf5283d3a3d901eedee062bd79888ac8d0b2e036f3708b",
    "elevenlabs-scribe_v2": "3ac564aceffa12ff9d789a50493176c77542021435b717e6b8e0983a82e4a859",
    "google-gemini-2.5-pro": "448e4fa5a281b2f17fa7024ad4b6bd4ed0ca6bbf3235b001cc78f87aa0ec55f7",
    "groq-whisper-large-v3": "5c669644cc0ff82aedf9329b35e32525234117a29310164d1f05ff1a312386e5",
    "kyutai-stt-pytorch-stt-2.6b-en": "62a28d9ad58ab78a226a3d438d016c3b2d14f545b139c821cb9face428952f54",
    "parakeet-parakeet-tdt-0.6b-v3": "ab40c277387f54c6fadb8eb6533b4479666b9862ef4ad8ca18fef2af5f116663",
    "qwen3-asr-1.7b": "6abdd920b47f8d054a46feae6159106cb7040855586938927570c391cc27ffd9",
    "soniox-stt-async-v4": "f7897e7d546189676f6e87bf0c771ddc1cdd37905388b3f41e2ce78448468b56",
    "vibevoice-asr-9b": "1bf77dfed41935ddf7c46ee95518a3a6b578c0808d462107849cd3de742fa985",
}
_EARNINGS_FOLDERS = {
    "transcripts/nlp_references": "1fd26ee1a55c0678d30eb6be36b07e318126618b1a6bdd4414ab325888091256",
    "output/amazon": "14cebd8eb177b32775dedd8090c31516717c90d00c91a900289201630558c192",
    "output/google": "a4f513c292870f18e0ba62d5bfcb366e2e850c20cce96522b672781551106c9b",
    "output/microsoft": "d2d2c1455dd1d17299d2f6ec7b778a6fd9c413540093a35d10edb2bbe82e6e77",
    "output/speechmatics": "02ece594873a3aeb25741b966e63e60ef72d185d14be27c3b6061996a8d62701",
    "output/rev/espnet/nlp": "56c2759e72f2bb899608983e87a0ea5717315e95ce67806c212bfa5890688d2c",
}
FOLDERS = {
    **{name: DataFolder(*each) for name, each in sources.FOLDERS.items()},
    "primock57/data/cleaned_transcripts": DataFolder(
        f"{_PRIMOCK}/data/cleaned_transcripts",
        tuple(f"{each}_pure_text.txt" for each in _CONSULTATIONS),
        "e917058f04ff566bdd88b2ca98c52528c0469cd5aadbbf3292f8e8aa41cec918",
    ),
    **{
        f"primock57/results/transcripts/{system}": DataFolder(
            f"{_PRIMOCK}/results/transcripts/{system}",
            tuple(f"{each}_conversation_transcript.txt" for each in _CONSULTATIONS),
            digest,
        )
        for system, digest in _PRIMOCK_SYSTEMS.items()
    },
    **{
        f"earnings21/{folder}": DataFolder(
            f"{_EARNINGS}/earnings21/{folder}", tuple(f"{call}.nlp" for call in _CALLS), digest
        )
        for folder, digest in _EARNINGS_FOLDERS.items()
    },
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
    _fetch(file.url, path, name)
    if not file.matches(path):
        path.unlink()
        raise InputError(f"{file.url}: the download has the wrong checksum. {_CURE.format(name)}")
    return path


def _fetch(url: str, path: Path, name: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as scratch:
            # The caller checks it, because pooch can't check a git blob id.
            pooch.HTTPDownloader()(url, scratch, None)
    except OSError as error:
        cause = error.strerror or type(error).__name__
        raise InputError(f"{url}: the download failed ({cause}). {_CURE.format(name)}") from error


def folder_hash(paths: Sequence[Path]) -> str:
    """The SHA-256 of the files' own, in hex and end to end."""
    return hashlib.sha256("".join(map(sha256, paths)).encode()).hexdigest()


def locate_folder(name: str) -> list[Path]:
    """The checked files of one of `FOLDERS`. Any others in the folder are ignored."""
    folder, local = FOLDERS[name], os.environ.get("CROWDTEXT_DATA")
    root, url = (
        Path(local or pooch.os_cache("crowdtext"), name).expanduser().resolve(),
        f"{HOST}/{folder.source}",
    )
    paths = [root / each for each in folder.names]
    missing = [path for path in paths if not path.is_file()]
    if not missing and folder_hash(paths) == folder.hash:
        return paths
    if local:
        fault = f"lacks {missing[0].name}" if missing else "has the wrong checksum, so a file is changed"
        raise InputError(f"{root}: {fault}. Save the files of {url} there, or unset CROWDTEXT_DATA.")
    for path in paths:
        _fetch(f"{url}/{path.name}", path, f"{name}/{path.name}")
    if folder_hash(paths) != folder.hash:
        raise InputError(f"{url}: the download has the wrong checksum. {_CURE.format(name)}")
    return paths
