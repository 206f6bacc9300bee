import csv

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdtext import InputError
from crowdtext.aggregation import read_answers, read_texts
from crowdtext.formats.tables.spreadsheets import format_csv

ROWS = [{"task": "007", "text": "NA", "worker": "a"}, {"task": "7", "text": "well, yes", "worker": "b"}]


@pytest.mark.parametrize(
    "content",
    [
        'task,worker,text\n007,a,NA\n7,b,"well, yes"\n',
        '\ufefftask,worker,text\r\n007,a,NA\r\n7,b,"well, yes"',
        "task;worker;text\n007;a;NA\n7;b;well, yes\n",
        "output\tperformer\ttask\nNA\ta\t007\nwell, yes\tb\t7\n",
        '"task"\t"worker_id"\t"text"\n"007"\t"a"\t"NA"\n"7"\t"b"\t"well, yes"\n',
        'task,worker,text,note\n007,a,NA,x,\n7,b,"well, yes",y,\n',
        ' Task , WORKER , Text \n007, a, NA\n7, b, "well, yes"\n',
        'Batch 4,,\n\ntask,worker,text\n\n007,a,NA\n,,\n7,b,"well, yes"\n\n',
        ',task,worker,text,note,\n0,007,a,NA\n1,7,b,"well, yes",late,\n',
        'task,worker,text\n007,a,NA\ntask,worker,text\n7,b,"well, yes"\n',
    ],
)
def test_files_as_people_save_them(write, content):
    assert read_answers(write(content)).to_dict("records") == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("task,text\n", "no rows"),
        ("clip,words\n1,a\n", "no text column among clip, words.*--text-column"),
        ("id,words\n1,a\n", "no task column among id, words.*--task-column"),
        ("Batch 4\n\nitem,worker,text\n1,a,b\n", "no task column among item, worker, text"),
        ("1,ann,we sail\n", "first row is '1, ann, we sail', and it needs a header row"),
        ("task,text,output\n1,a,b\n", "the columns text and output"),
        ("task,text\n1,a\n2,well, yes\n", "line 3: has 3 cells"),
        ("task,text,note\n1,a,\n2,well, yes,\n", "line 3: has 4 cells"),
        ("task,text,worker\n1,a,w\n2,b", "line 3: has 2 cells"),
        ('task,text\n1,"a\nb"\n2,"open\n3,c\n', "line 4: .*Close the quoted text"),
        ("task,text\n,a\n", "line 2: the task is empty"),
        ("task,text\n1,é\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_bad_files_name_the_file_the_place_and_the_cause(write, content, message):
    with pytest.raises(InputError, match=f"input.csv.*{message}"):
        read_answers(write(content))


def test_stray_quotes_swallow_no_rows_silently(write, caplog):
    texts = ['"hello there', '"Hi" he said', 'good day"']
    content = "task\ttext\n" + "".join(f"{task}\t{text}\n" for task, text in enumerate(texts))
    assert read_answers(write(content))["text"].tolist() == texts
    read_answers(write('task,text\n1,"hello there\n2,good day"\n'))
    assert "line 2: a quoted text runs over lines that look like rows" in caplog.text


ENTRIES = ["Roux, tailor, Mill\nLane,3.", "Hale (Mrs\n,Ely Road,32", "Fees\n40,50,6\n77,10,2", "Reed, cook"]


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("columns", ["task text", "task worker text", "text task worker", "task text worker"])
@pytest.mark.parametrize("task", ["{}", "book-{}"])
def test_a_valid_file_brings_no_warning(write, caplog, quoting, columns, task):
    table = pd.DataFrame({"task": map(task.format, range(4)), "worker": 9, "text": ENTRIES})
    path = write(table[columns.split()].to_csv(index=False, quoting=quoting))
    assert read_answers(path)["text"].tolist() == ENTRIES
    assert not caplog.text


@pytest.mark.parametrize(
    "content",
    [
        'task,text,worker\n1,"hi,ann\n2,bye",bo\n',
        'text,task\n"hi,1\nbye",2\n',
        'task;text\nf3a9;"hi\n07bc;go\nd2e1;bye"\n',
        'task,text\nc7,"hi\nc8,bye"\nc9,"well, yes"\n',
        'task,worker,text\n52,ann,"hi\n17,bo,bye"\n3,bo,"well, yes"\n',
    ],
)
def test_swallowed_rows_are_told_wherever_the_text_stands(write, caplog, content):
    read_answers(write(content))
    assert "line 2: a quoted text runs over lines that look like rows" in caplog.text


def test_two_texts_for_one_task_are_refused(write):
    with pytest.raises(InputError, match="line 3: task '1' already has another text"):
        read_texts(write("task,text\n1,a\n1,b\n"))


def test_formulas_stay_text_in_a_spreadsheet():
    table = pd.DataFrame({"task": ["=1+1", "@a", "-5", "-a"]})
    assert format_csv(table).split() == ["task", "'=1+1", "'@a", "-5", "'-a"]


@given(
    st.lists(st.text("ab01=+-@'\",; \n", min_size=1).filter(lambda text: text == text.strip()), min_size=1)
)
def test_written_cells_are_read_back_as_they_were(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    table = pd.DataFrame({"task": cells, "text": cells[::-1]})
    path.write_text(format_csv(table))
    assert read_answers(path).to_dict("list") == table.to_dict("list")
