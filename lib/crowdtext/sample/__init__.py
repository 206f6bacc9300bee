"""A small synthetic sample. A model wrote its sentences, and `simulate.py` made up its crowd."""

from pathlib import Path

from crowdtext.errors import InputError

FOLDER = Path(__file__).parent
_STANDS_IN_FOR = {
    "semeval2020/train.txt": "emphasis_train.tsv",
    "semeval2020/dev.txt": "emphasis_dev.tsv",
    "semeval2020/test_data.txt": "emphasis_test.tsv",
    "vldb2021/test/responses.csv": "answers.csv",
    "vldb2021/test/gt.csv": "truths.csv",
}


def sample_for(data_file: str) -> Path:
    if data_file not in _STANDS_IN_FOR:
        raise InputError(
            f"The sample has nothing in place of {data_file}. Use the compact protocol or real data."
        )
    return FOLDER / _STANDS_IN_FOR[data_file]
