import pytest

from crowdtext.lab.conll import aligned, load_crowd, load_test_set
from crowdtext.sample import sample_for
from crowdtext.sample.simulate import entity_archive


@pytest.mark.parametrize(
    ("marked", "tags"),
    [
        ("Old|B-LOC Port|I-LOC Elvan|B-MISC won|O", "B-LOC I-LOC B-MISC O"),
        ("Old|O Port|O Elva|B-LOC n|O won|O", "O O B-LOC O"),
        ("O|O ld|B-ORG Port|I-ORG Elvan|O won|O", "B-ORG I-ORG O O"),
        ("Old|O Port/LOC|B-LOC Elvan/LOC|O won|B-PER", "O B-LOC O B-PER"),
        ("Old|B-PER |B-PER Port|I-PER Elvan|I-PER won|O", "B-PER B-PER I-PER O"),
        ("Old|O |B-PER Port|O Elvan|I-PER won|O", "O O B-PER O"),
        ("OldPort|B-LOC Elvan|O won|O", "B-LOC I-LOC O O"),
    ],
)
def test_a_workers_tokens_are_aligned_to_the_true_words_by_characters(marked, tags):
    true = [(word, "O") for word in ["Old", "Port", "Elvan", "won"]]
    assert aligned([tuple(each.split("|")) for each in marked.split()], true) == tags.split()


def test_the_samples_archive_is_what_its_script_writes():
    assert sample_for("conll-mturk/task1.zip").read_bytes() == entity_archive()


def test_each_worker_has_tags_in_whole_documents_and_none_in_others():
    words, crowd = load_crowd(sample_for)
    seen = crowd.notna().groupby(words["document"]).mean()
    assert seen.isin([0, 1]).all(axis=None)
    assert seen.sum(axis="columns").tolist() == [4] * 10
    assert (crowd[words["tag"] == "O"].fillna("O") == "O").all(axis=None)  # They mark nothing but entities.
    assert load_test_set(sample_for).iloc[1].tolist() == [0, "Lind", "I-PER"]
