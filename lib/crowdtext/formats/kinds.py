"""Files that people give by mistake, so that a refusal can say what they are."""

import re
from pathlib import Path

from crowdtext.errors import InputError
from crowdtext.runtime.files import STANDARD_INPUT, ending_of, read_start

_GIVE_OCR = "Give what OCR engines read in it, as text, PAGE, ALTO or hOCR."
_GIVE_TEXTS = "Give texts or labels, or an annotation tool's export."
_SOUND = rb"RIFF....WAVE|FORM....AIF|fLaC|OggS|ID3[\x02-\x04]|\xff[\xfb\xf3\xf2]|\x00...ftyp|\x1aE\xdf\xa3"
# How each starts, what it is, and the cure.
_KINDS = (
    (_SOUND, "a recording", "Give its transcripts. A folder of recordings goes after --audio."),
    (rb"\x89PNG|\xff\xd8\xff|II\*\x00|MM\x00\*|GIF8[79]a|RIFF....WEBP", "an image", _GIVE_OCR),
    (rb"%PDF-", "a PDF", _GIVE_OCR),
    (rb"\{\\rtf|PK\x03\x04.*(word/|opendocument\.text)", "a word processor's document", "Save it as .txt."),
    (rb"\[Script Info\]", "SubStation Alpha subtitles", "Convert them to SRT or VTT."),
    (rb"WEBVTT", "WebVTT subtitles", "Give it the ending .vtt."),
    (rb"\d+\s+\d+:\d\d:\d\d[,.]\d+ -->", "SRT subtitles", "Give it the ending .srt."),
    (rb"\d:\d\d:\d\d\.\d{3},\d:\d\d:\d\d\.\d{3}\s", "SubViewer subtitles", "Convert them to SRT or VTT."),
    (rb"(\[[a-z]+:[^\n]*\s+)*\[\d\d:\d\d\.\d\d\]", "LRC lyrics", "Give it the ending .txt."),
    (rb"-DOCSTART-|([^\n,]+[ \t](O|[BIES]-\S+)\r?\n+){2}", "CoNLL, a tagged word a line", _GIVE_TEXTS),
    (rb'File type = "ooTextFile', "a Praat TextGrid", "Export its tier as SRT or text."),
    (rb"SPEAKER \S+ \d+ [\d.]+ [\d.]+ <NA>", "RTTM, which has speakers but no words", "Give a transcript."),
    (rb"level\tpage_num\tblock_num", "Tesseract's table of boxes", "Give its txt, hocr or alto output."),
    (
        rb"start[\t,]end[\t,](speaker,)?text\s",
        "Whisper's table of segments",
        "Give its json, vtt, srt or txt output.",
    ),
    (
        rb"<\?xml|<!(?i:doctype)|<html|<\w+ xmlns",
        "XML or HTML",
        "If it is PAGE, ALTO or hOCR, give it the ending .xml.",
    ),
)


class OtherKindError(InputError):
    """The file is whole, but of a kind that isn't read. Among a folder's transcripts, it is skipped."""


def refuse_known_kind(path: Path) -> None:
    """For a file that its reader has refused. Raises a better error, if the file's start tells its kind."""
    start = read_start(path).removeprefix(b"\xef\xbb\xbf").lstrip()
    for pattern, kind, cure in _KINDS:
        if re.match(pattern, start, re.DOTALL) and not cure.endswith(f"ending {ending_of(path)}."):
            raise OtherKindError(f"{path}: is {kind}. {cure}") from None


def refuse_prose(path: Path) -> None:
    """For a file with no header, if neither its ending nor its first line is a table's."""
    if path != STANDARD_INPUT and ending_of(path) not in (".csv", ".tsv", ".txt") and path.is_file():
        line = read_start(path).lstrip().partition(b"\n")[0]
        if not re.search(rb"[\0\t|]|[,;]\S", line):
            raise OtherKindError(
                f"{path}: is plain text, and no table. If it is a transcript, give it the ending .txt."
            ) from None
