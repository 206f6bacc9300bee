"""One system's folder, in which a file's stem names its recording."""

import logging
import re
from collections import defaultdict
from pathlib import Path

from crowdtext.errors import InputError
from crowdtext.formats.kinds import OtherKindError, refuse_known_kind
from crowdtext.formats.transcripts.files import ENDINGS, JSON_ENDINGS, read_file
from crowdtext.formats.transcripts.labels import tabbed_names
from crowdtext.formats.transcripts.names import recording_stem, untagged
from crowdtext.formats.transcripts.plain.kaldi import is_named_text
from crowdtext.formats.transcripts.plain.timed import timed_cues
from crowdtext.formats.transcripts.transcript import Transcript
from crowdtext.runtime.files import ending_of, read_bytes

_TABLE_ENDINGS = (".csv", ".tsv", ".xlsx", ".parquet")
_COLUMN = r"(?:task|task_id|worker|performer|text|output|(?:input|answer)[:.][\w.]+)"
_HEADER = re.compile(rf'(?im)(?:^|[,;|\t])[ "]*{_COLUMN}[ "]*(?:[,;|\t](?! )|$)')
_PLAIN_HEADER = re.compile(r'"?[A-Za-z_][\w.:]*"?(?:[,;|]"?[A-Za-z_][\w.:]*"?)+')
_LABELS = re.compile(r"\d+\.\d+\t\d+\.\d+\t|\[?\d+:\d\d|[^\t]{1,40}:\t")
_TIME_IN_A_CELL = re.compile(r"\t[^\t\n]*[\[(#]\d+:\d\d[^\t\n]*$", re.MULTILINE)

logger = logging.getLogger(__name__)


def is_table(path: Path) -> bool:
    if ending_of(path) != ".txt":
        return ending_of(path) in _TABLE_ENDINGS
    opening = read_bytes(path)[:4000].decode("utf-8-sig", errors="replace").strip()
    lines = [line.strip() for line in opening.splitlines() if line.strip()][:10] or [""]
    # A title may stand above a header.
    if (_HEADER.search(lines[0]) and re.search(r"[,;|\t]", lines[0])) or _PLAIN_HEADER.fullmatch(lines[0]):
        return True
    if any(_HEADER.search(line) and re.search(r"\S[,;|\t]\S", line) for line in lines[1:]):
        return True
    is_tabbed = "\t" in lines[0] or 2 * sum("\t" in line for line in lines) > len(lines)
    return is_tabbed and not (_LABELS.match(lines[0]) or _has_turns(opening) or _has_times(opening))


def _has_times(content: str) -> bool:
    """In columns of their own. A table's texts may have times within them."""
    cues = timed_cues(content)
    return bool(cues) and all(cue.start >= 0 for cue in cues) and not _TIME_IN_A_CELL.search(content)


def _has_turns(content: str) -> bool:
    """Someone speaks again. In a table of true texts, each id comes once."""
    names = tabbed_names(content)
    return len(set(names)) < len(names)


def read_folder(folder: Path) -> list[Transcript]:
    visible = sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith("."))
    if kaldis := next(filter(is_named_text, visible), None):
        return read_file(kaldis)
    recordings = _by_recording([path for path in visible if ending_of(path) in ENDINGS])
    if not recordings:
        for path in visible[:1]:
            refuse_known_kind(path)
        raise InputError(
            f"{folder}: holds no recogniser's output ({', '.join(ENDINGS)}). "
            "Give the folder that holds one system's files, or name a crowd's exports one by one."
        )
    _check_is_no_crowd(folder, visible, {name: own[0] for name, own in recordings.items()})
    transcripts, skipped, spare = [], [], []
    # OCR-D starts each file's name with that of its folder.
    prefix = f"{folder.resolve().name}_" if folder.resolve().name.startswith("OCR-D-") else ""
    for stem, files in sorted(recordings.items()):
        name = stem.removeprefix(prefix)
        for at, path in enumerate(files):
            try:
                own = read_file(path) or [Transcript("", "")]
            except OtherKindError as error:  # Such as mets.xml, or a download's talk.info.json.
                skipped.append(error)
                continue
            is_manifest = ending_of(path) in (*JSON_ENDINGS, ".seglst") and own[0].recording
            is_one = len({each.recording for each in own}) == 1 and not is_manifest
            transcripts += [each._replace(recording=name) for each in own] if is_one else own
            spare += [f"{path.name} rather than {other.name}" for other in files[at + 1 :]]
            break
    if len(skipped) > len(transcripts):
        raise skipped[0]
    if skipped:
        logger.warning(f"{folder}: skipped {len(skipped)} file(s) of other kinds. {skipped[0]}")
    if spare:
        logger.warning(f"{folder}: read one file a recording, such as {spare[0]}.")
    return transcripts


def _by_recording(files: list[Path]) -> dict[str, list[Path]]:
    """The finest first. Whisper writes a recording in every format, but talk.en.vtt isn't talk.de.vtt."""
    alike = defaultdict(list)
    for path in sorted(files, key=lambda path: ENDINGS.index(ending_of(path))):
        alike[untagged(recording_stem(path))].append(path)
    recordings = defaultdict(list)
    for own in alike.values():
        is_one = len(set(map(ending_of, own))) == len(own)
        for path in own:
            recordings[recording_stem(own[0] if is_one else path)].append(path)
    return recordings


def _is_table_of_ids(path: Path) -> bool:
    """In a folder, a short exchange in which nobody speaks twice is still one."""
    return is_table(path) and not tabbed_names(read_bytes(path).decode("utf-8-sig", errors="replace"))


def _check_is_no_crowd(folder: Path, visible: list[Path], recordings: dict[str, Path]) -> None:
    """Whisper's own table lies beside its recording's other files. Any other may be a crowd's export."""
    tables = [path for path in visible if ending_of(path) in _TABLE_ENDINGS]
    unread = [path for path in tables if recording_stem(path) not in recordings]
    tables = sorted([*unread, *filter(_is_table_of_ids, recordings.values())])
    if len(tables) >= len(recordings):
        raise InputError(
            f"{folder}: holds tables, such as {tables[0].name}, but a folder is one recogniser's output. "
            "Name a crowd's exports one by one."
        )
    if unread:
        logger.warning(f"{folder}: skipped {len(unread)} table(s), such as {unread[0].name}.")
