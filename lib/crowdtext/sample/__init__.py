"""A small synthetic sample. A model wrote its sentences, and `simulate.py` made up its crowd."""

from pathlib import Path

from crowdtext.errors import InputError

FOLDER = Path(__file__).parent
_STANDS_IN_FOR = {
    "semeval2020/train.txt": "emphasis_train.tsv",
    "semeval2020/dev.txt": "emphasis_dev.tsv",
    "semeval2020/test_data.txt": "emphasis_test.tsv",
    "cad21/train-p1.txt": "slides_1.tsv",
    "cad21/train-p2.txt": "slides_2.tsv",
    "vldb2021/test/responses.csv": "answers.csv",
    "vldb2021/test/gt.csv": "truths.csv",
    "vldb2021/train/gt.csv": "sentences.csv",
    "crowdspeech/crowdspeech-dev-clean-crowd.tsv": "clips_crowd.tsv",
    "crowdspeech/crowdspeech-dev-clean-gt.txt": "clips_truths.tsv",
    "crowdspeech/crowdspeech-dev-other-crowd.tsv": "clips_crowd.tsv",
    "crowdspeech/crowdspeech-dev-other-gt.txt": "clips_truths.tsv",
    "crowdspeech/crowdspeech-train-clean-gt.txt": "sentences.csv",
    "crowdwsa2019/CrowdWSA2019_T1_label_anonymous.tsv": "translations_crowd.tsv",
    "crowdwsa2019/CrowdWSA2019_T1_gt.tsv": "translations_truths.tsv",
    "conll-mturk/task1.zip": "entities_crowd.zip",
    "conll-mturk/data/test.bio": "entities_test.bio",
}


def sample_for(data_file: str) -> Path:
    if data_file not in _STANDS_IN_FOR:
        raise InputError(
            f"The sample has nothing in place of {data_file}. Use the compact protocol or real data."
        )
    return FOLDER / _STANDS_IN_FOR[data_file]
