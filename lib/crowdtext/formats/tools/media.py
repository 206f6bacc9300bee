"""Whether a task shows a recording or an image, and so no text to mark."""

import re

from crowdtext.formats.tables.records import Record

MEDIA_FIELDS = {"audio", "audio_filepath", "video", "image", "ocr"}
_MEDIA = re.compile(
    r"\.(wav|mp3|flac|ogg|opus|m4a|aac|mp4|webm|jpe?g|png|tiff?|pdf)(\?\S*)?$|^data:(audio|video|image)/",
    re.I,
)


def is_media(name: str, value: object) -> bool:
    return name.lower() in MEDIA_FIELDS or (isinstance(value, str) and _MEDIA.search(value) is not None)


def has_media(fields: Record) -> bool:
    return any(is_media(name, value) for name, value in fields.items())
