"""Each published folder: its source, its files' names, and their hash."""

from itertools import product
from pathlib import Path

_DIRECTORIES = "soduco/paper-ner-bench-das22/65d31d0c170a09dc8ba563cd72adb09748de55dd"
_SPECIMENS = "acislab/HuMaIN_Simulator/48e76c4c61eee99f6eeedeaf93e31c058cde51c7"
_REGISTERS = "nationalarchives/hms-nhs-scripts/cf3266e4fb37f7a17f208503da5efb899ee7a23d"
_CLINICS = "intron-innovation/Intron-Multimodal-Benchmarking/622ae67f9cb7ab032c14ed60ef5674afb3f6eb5b"


def listed(name: str) -> list[str]:
    return Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").split()


ENTRIES = "directories/dataset/supervised/{}/all.json"
TRUE_ENTRIES, ENGINES = (
    "10-ref-ocr-ner-json",
    {"Pero": "21-ocr-pero-final", "Tesseract": "22-ocr-tess-final", "Kraken": "23-ocr-krak-final"},
)
_ENTRY_HASHES = {
    # The whole file, and the same with only the pages in pages.txt.
    TRUE_ENTRIES: (
        "ed5ead4c1b5d56395db31255375e26e607a8879067e224d6d5186639ccf50f92",
        "aa04439b0f7c80459899cff8100f6bbdab06dc4c4998fa99b474e79b298c6437",
    ),
    "21-ocr-pero-final": ("9cb75bd1a9a9e60736d46de02bf6b7a50df86f2625db847e1a4499d2d2bf3202",),
    "22-ocr-tess-final": ("2aa06f13fa6bd3fe822c6f047d7f899473cc11099d5be403fb40c0c02b3ad00e",),
    "23-ocr-krak-final": ("db40ad34ed26a7bf630da4849fda9e3dbb332d0cd8e37ed1569fdb3b36f0d8de",),
}
FILES = {
    ENTRIES.format(folder): (ENTRIES.format(folder).replace("directories", _DIRECTORIES, 1), hashes)
    for folder, hashes in _ENTRY_HASHES.items()
}

LABELS = {
    "herbs/gtruth/fulltext": "3f2a5eec42cd4b3be8071a028c20ee8608e3f0ba0e6f8c020cf73b2a9ae1ca77",
    "herbs/ocr/gc-ocr": "9acbe776fab6775399995dd763629572c91d06e5905398903384baf2317a057b",
    "herbs/ocr/ocropus": "e57b4103a0fb267f5b3acaecda182e7fb57f53c324e72f581dba23b2db6bde53",
    "herbs/ocr/tesseract": "9e095b7c1f170b32ceb24ce7800176ab54392090e893c0f16b0c3ad918cfbdf5",
    "insects/gtruth/fulltext": "40d4a9337e01ae2a3427dced704a96be0ca571cd996ea17c38ac101e7e6c5c26",
    "insects/ocr/gc-ocr": "31cb8af504a8206f35f70189baaf39751c227a6de3586b4289898f0fc4b72321",
    "insects/ocr/ocropus": "d15b0039d8f8d38e0684cef9d218050fc80a361e41d6fe014b214e2e4152173b",
    "insects/ocr/tesseract": "09efdf4c8c8b2035c7540c53b7bee6b75c16949e0a53b33b9f9ef759dde39ec0",
}
TRUE_PAGES, REDUCERS = (
    "registers/golden_transcriptions/modified",
    "registers/testing/qtest_pen/testdata/baseline",
)
FIELDS = {
    18611: "admission number",
    18613: "name",
    18616: "age",
    18617: "place of birth",
    18621: "last services",
    18622: "under what circumstances admitted (or nature of complaint)",
    18625: "number of days victualled",
}
CLINICS = "clinics/results/transcription"
_SYSTEMS = ("azure", "gemini-3-flash-preview", "gemma4", "gpt4o", "omniCTC", "omnillm", "qwen3", "sahara")
_LANGUAGES = ("amharic", "arabic", "french", "hausa", "swahili", "yoruba")

FOLDERS = {
    **{
        f"specimens/datasets/aocr_{folder}": (
            f"{_SPECIMENS}/datasets/aocr_{folder}",
            tuple(
                f"{each}.txt" for each in listed("specimens") if each.startswith("NY") == ("herbs" in folder)
            ),
            digest,
        )
        for folder, digest in LABELS.items()
    },
    TRUE_PAGES: (
        TRUE_PAGES.replace("registers", _REGISTERS, 1),
        tuple(
            f"DSH_{each}.csv"
            for each in ("12_Golden_Transcription", "18_Golden_Transcription", "7_Golden_Transcriptions")
        ),
        "a23d5f9cf00340209d0d4c567bb1acd254935d280d4d4b9ad678df0c39d00e31",
    ),
    REDUCERS: (
        REDUCERS.replace("registers", _REGISTERS, 1),
        tuple(f"text_reducer_{field}.csv" for field in FIELDS),
        "9584e3573a8de9821351c9803410cf8f83bfa17e6ea725902a4d80bed7352c88",
    ),
    CLINICS: (
        CLINICS.replace("clinics", _CLINICS, 1),
        tuple(
            f"{system}_{language}.csv"
            for system, language in product(_SYSTEMS, _LANGUAGES)
            if system != "azure" or language not in ("hausa", "yoruba")
        ),
        "f8a34ee36bf29a9a30cd44e159a9682009324f20b22d859c4941ab7a65b5610d",
    ),
}
