import pytest

from crowdtext import InputError, merge
from crowdtext.formats.answers.recognisers import read_systems
from crowdtext.formats.pages.files import read_page


def page(body, version="2019-07-15"):
    namespace = f"http://schema.primaresearch.org/PAGE/gts/pagecontent/{version}"
    return f'<pc:PcGts xmlns:pc="{namespace}" xmlns="{namespace}"><Page>{body}</Page></pc:PcGts>'


def reading(text, index=""):
    return f'<TextEquiv index="{index}"><Unicode>{text}</Unicode></TextEquiv>'


def line(text, index=""):
    words = "".join(f"<Word>{reading(word)}</Word>" for word in text.split())
    return f'<TextLine index="{index}">{words}{reading(text)}</TextLine>'


def region(name, body):
    return f'<TextRegion id="{name}">{body}</TextRegion>'


def alto(body, before=""):
    layout = f"<Layout><Page><PrintSpace>{body}</PrintSpace></Page></Layout>"
    return f'<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#">{before}{layout}</alto>'


def block(name, text, more=""):
    strings = "<SP/>".join(f'<String CONTENT="{word}"/>' for word in text.split())
    return f'<TextBlock ID="{name}" {more}><TextLine>{strings}</TextLine></TextBlock>'


def hocr(body):
    return f"<!DOCTYPE html><html><head><title>Scan</title></head><body><div class='ocr_page'>{body}</div>"


def text_of(folder, content, encoding="utf-8"):
    (folder / "p.xml").write_text(content, encoding)
    return read_page(folder / "p.xml")


@pytest.mark.parametrize(
    "content",
    [
        page(
            region("a", line("one two") + line("three") + reading("one two\nthree"))
            + region("b", reading("four"))
        ),
        page(region("a", line("four", 10) + line("one two", 1) + line("three", 2)), "2013-07-15"),
        page(
            '<ReadingOrder><OrderedGroup><RegionRefIndexed index="10" regionRef="a"/>'
            '<UnorderedGroupIndexed index="2"><RegionRef regionRef="b"/><RegionRef regionRef="gone"/>'
            "</UnorderedGroupIndexed></OrderedGroup></ReadingOrder>"
            + region("unordered", line("four"))
            + region("a", line("three"))
            + region("b", line("one two"))
        ),
        page(
            '<ReadingOrder><OrderedGroup regionRef="t"><RegionRefIndexed index="0" regionRef="b"/>'
            '<RegionRefIndexed index="1" regionRef="a"/></OrderedGroup></ReadingOrder>'
            f'<TableRegion id="t">{region("a", line("three"))}{region("b", line("one two"))}</TableRegion>'
            f"<TableRegion><TableCell>{line('four')}</TableCell></TableRegion>"
        ),
        page(
            region(
                "a",
                f"<TextLine>{reading('won too', 2)}{reading('one two', 1)}</TextLine>"
                f"<TextLine><Word>{reading('three')}</Word>{reading('')}</TextLine>"
                f"<TextLine><Word><Glyph>{reading('fo')}</Glyph><Glyph>{reading('ur')}</Glyph></Word></TextLine>",
            )
        ),
        page(region("a", "<TextLine/>" + reading("one two\nthree\nfour"))),
        alto(
            block("a", "one two")
            + f"<ComposedBlock>{block('b', 'three')}</ComposedBlock>"
            + block("c", "four")
        ),
        alto(block("c", "four") + block("a", "one two", 'IDNEXT="b"') + block("b", "three", 'IDNEXT="c"')),
        alto(
            "<ComposedBlock>"
            + block("a", "one two", 'IDNEXT="b"')
            + block("c", "four")
            + "</ComposedBlock>"
            + block("b", "three", 'IDNEXT="c"')
        ),
        alto(
            block("a", "one two", 'IDNEXT="b"')
            + block("b", "three", 'IDNEXT="a"')
            + block("c", "four", 'IDNEXT="c"')
        ),
        alto(
            block("c", "four") + block("b", "three") + block("a", "one two"),
            '<ReadingOrder><OrderedGroup><ElementRef REF="a"/><ElementRef REF="b"/>'
            "</OrderedGroup></ReadingOrder>",
        ),
        '<alto><TextLine><String CONTENT="one two"><ALTERNATIVE>won</ALTERNATIVE></String></TextLine>'
        '<TextLine><String CONTENT="three" SUBS_TYPE="Abbreviation" SUBS_CONTENT="threefold"/></TextLine>'
        '<TextLine><String CONTENT="four"><Glyph CONTENT="f"/></String></TextLine></alto>',
        hocr(
            "<span class='ocr_header'><span class='ocrx_word'><strong>o</strong>ne</span>"
            "<span class='ocrx_word'>two</span></span><span class='ocr_line'>\n th&shy;ree\n</span>"
            "<span class='ocr_caption'><span class='ocrx_word'>\n <span class='ocrx_cinfo'>fo</span>\n "
            "<span class='ocrx_cinfo'>ur</span><span class='ocrx_cinfo' id='lstm_choices_1'>"
            "<span class='ocrx_cinfo' id='choice_1'>n</span></span></span></span>"
        ),
        hocr(
            "<p class='ocr_par'><span class='alternatives'><ins>one</ins><del>won</del></span> two<br>three"
            "<span class='ocr_textfloat'>four</span>"
        ),
    ],
)
def test_each_line_comes_once_in_reading_order(tmp_path, content):
    assert text_of(tmp_path, content) == "one two\nthree\nfour"


@pytest.mark.parametrize("hyphen", ['<HYP CONTENT="-"/>', '<HYP CONTENT="&#173;"/>', ""])
def test_a_split_word_stays_as_printed(tmp_path, hyphen):
    first = f'<String CONTENT="har" SUBS_TYPE="HypPart1" SUBS_CONTENT="harvest"/>{hyphen}'
    second = '<String CONTENT="vest" SUBS_TYPE="HypPart2" SUBS_CONTENT="harvest"/>'
    assert (
        text_of(tmp_path, alto(f"<TextLine>{first}</TextLine><TextLine>{second}</TextLine>")) == "har-\nvest"
    )


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
def test_xml_is_read_in_the_encoding_that_it_declares(tmp_path, encoding):
    content = f'<?xml version="1.0" encoding="{encoding}"?>' + alto(block("a", "été &amp; hiver"))
    assert text_of(tmp_path, content, encoding) == "été & hiver"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<!DOCTYPE alto [<!ENTITY a "go">]>' + alto(block("a", "&a;")), "declares entities"),
        ('<!DOCTYPE alto [<!ENTITY a SYSTEM "beside.txt">]><alto>&a;</alto>', "declares entities"),
        (page(line("go"))[:-9], "is not valid XML"),
        (page("<TextRegion>" * 5000 + "</TextRegion>" * 5000), "nested too deeply"),
        ("<TEI><text>go</text></TEI>", "is a TEI edition"),
        ("<html><p>go", "is a web page"),
    ],
    ids=range(6),
)
def test_other_markup_is_refused_for_what_it_is(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        text_of(tmp_path, content)


def test_engines_in_any_format_merge_as_typed_text(tmp_path, caplog):
    files = {
        "a/p1.xml": page(region("a", line("Date: 4 May") + line("Place: 10 km W"))),
        "a/mets.xml": "<mets/>",
        "b/p1.alto.xml": alto(block("a", "Date: 4 Mav") + block("b", "Place: 10 km W")),
        "c/p1.png.txt": "Date: 4 May\nPlace: 1O km W\n\f",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    folders = [tmp_path / name for name in "abc"]
    assert not read_systems(folders)[0]["recogniser"].any()
    assert "mets.xml" in caplog.text
    assert merge(folders)[["task", "text"]].to_numpy().tolist() == [["p1", "Date: 4 May\nPlace: 10 km W"]]
