import pytest

from crowdtext import InputError
from crowdtext.emphasis import read_semeval
from crowdtext.formats.spans.semeval import format_semeval, sentences_of, tag_matrix

CLEAN = (
    '\nS_0_0\t"\tB|O\t1|0|1\t0.5\t``\t \n'
    "S_0_1\tnull\tI|B\t1|1|0\t1.0\tNN\t \n"
    "\nQ_1_0\tNA\tO|O\t0|0|2\t0.0\tNN\t \n"
)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n\n", "\n"),
        CLEAN.replace("\n", "\n\t\t\n"),
        "My labels\nid\tword\ttags" + CLEAN,
        CLEAN.replace("B|O", "b|o"),
    ],
)
def test_files_as_people_save_them(write, content):
    words = read_semeval(write(content))
    assert sentences_of(words) == [['"', "null"], ["NA"]]
    assert words["emphasis"].tolist() == [0.5, 1, 0]
    assert words["subset"].tolist() == ["Spark", "Spark", "Quotes"]
    assert tag_matrix(words).tolist() == [[0, 2], [1, 0], [2, 2]]


def test_blank_lines_part_sentences_with_other_ids(write):
    assert sentences_of(read_semeval(write("1\ta\n2\tb\n\n1\tc\n"))) == [["a", "b"], ["c"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "has no words"),
        ("S_0_0 spaces\n", "line 1: expected an id, a tab and a word"),
        ("S_0_0\ta\tB|X\n", "line 1: 'B.X' should be tags"),
        ("S_0_0\ta\tnan\n", "line 1: 'nan' should be tags"),
        ("S_0_0\ta\tB|O|O\nS_0_1\tb\tB|O", "line 2: has 2 tags, but the first word has 3"),
    ],
)
def test_bad_files(write, content, message):
    with pytest.raises(InputError, match=message):
        read_semeval(write(content))


def test_predictions_are_fixed_point(write):
    words = read_semeval(write(CLEAN)).assign(emphasis=[1e-5, 0.5, 1])
    assert format_semeval(words) == 'S_0_0\t"\t0.00001000\nS_0_1\tnull\t0.50000000\n\nQ_1_0\tNA\t1.00000000\n'


def test_a_file_that_a_spreadsheet_quoted_gives_the_same_words(write):
    quoted = '"S_0_0"\t""""\t"B|O"\n"S_0_1"\t"null"\t"I|B"\n\n"Q_1_0"\t"NA"\t"O|O"\n'
    assert read_semeval(write(quoted)).equals(read_semeval(write(CLEAN)))
