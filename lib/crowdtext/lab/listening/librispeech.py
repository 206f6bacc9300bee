"""399 of CrowdSpeech's test-clean clips, with their recordings from LibriSpeech.

`clips.csv` pairs CrowdSpeech's numbers with LibriSpeech's utterances. They were matched by their true texts.
"""

import os
import tarfile
from pathlib import Path

import pandas as pd
import pooch

from crowdtext.errors import InputError
from crowdtext.lab.datasets import folder_hash
from crowdtext.runtime.files import write_text

ARCHIVE = "https://www.openslr.org/resources/12/test-clean.tar.gz"
ARCHIVE_HASH = "39fde525e59672dc6d1551919b1478f724438a95aa55f874b576be21967e6c23"
RECORDINGS_HASH = "bc3832aea9c6da04e6722eb4ffb8661a24094b4e872281f2e4e2b184cb47265d"
CLIPS = Path(__file__).parent / "clips.csv"
_TASK = "https://tlk.s3.yandex.net/annotation_tasks/librispeech/test-clean/{}.mp3"


def load_clips() -> pd.DataFrame:
    """By task: its `speaker`, the `path` of its recording, and its `truth`.

    With `CROWDTEXT_DATA` set, nothing is downloaded.
    """
    local = os.environ.get("CROWDTEXT_DATA")
    folder = Path(local or pooch.os_cache("crowdtext"), "librispeech").expanduser().resolve()
    if not local and not (folder / "clips.tsv").exists():
        _download(folder)
    cure = (
        "Unset CROWDTEXT_DATA to have the clips downloaded." if local else "Delete the folder, and try again."
    )
    try:
        clips = pd.read_csv(folder / "clips.tsv", sep="\t", index_col="task").sort_values("audio")
        paths = [folder / name for name in clips["audio"]]
        if folder_hash(paths) != RECORDINGS_HASH:
            raise InputError(f"{folder}: has the wrong checksum, so a recording is changed. {cure}")
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}. {cure}") from error
    speakers = [path.stem.partition("-")[0] for path in paths]
    return pd.DataFrame({"speaker": speakers, "path": paths, "truth": clips["truth"]})


def _download(folder: Path) -> None:
    try:
        archive = Path(pooch.retrieve(ARCHIVE, ARCHIVE_HASH, path=folder))
    except (OSError, ValueError) as error:
        raise InputError(f"{ARCHIVE}: the download failed ({type(error).__name__}). Try again.") from error
    numbers = pd.read_csv(CLIPS, index_col="utterance")["clip"]
    names = {each: "test-clean/{}/{}/{}.flac".format(*each.split("-")[:2], each) for each in numbers.index}
    truths: dict[str, str] = {}
    with tarfile.open(archive) as members:
        for member in members:
            name = names.get(Path(member.name).stem)
            if (name or member.name.endswith(".trans.txt")) and (file := members.extractfile(member)):
                if name:
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / name).write_bytes(file.read())
                else:
                    truths |= dict(line.split(" ", 1) for line in file.read().decode().lower().splitlines())
    clips = pd.DataFrame({"task": numbers.map(_TASK.format), "audio": names, "truth": truths}, numbers.index)
    write_text(folder / "clips.tsv", clips.to_csv(sep="\t", index=False))
    archive.unlink()
