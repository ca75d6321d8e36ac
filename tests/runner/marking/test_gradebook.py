"""A gradebook gets its marks, and nothing else in it changes."""

import csv
import io
from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hanamikoji_runner.errors import InputError
from hanamikoji_runner.marking.gradebook.gradebook import Gradebook
from hanamikoji_runner.marking.gradebook.sheet import Sheet
from hanamikoji_runner.submission.submission import Submission
from tests.runner.marking.classes import Run, steady, write_files, zipped

# Each {} is a cell that is empty in the export.
CANVAS = (
    "\ufeffStudent,ID,SIS User ID,SIS Login ID,Section,Bot (55),Bot report (56),Final Score\r\n"
    ",,,,,Manual Posting,,\r\n"
    "    Points Possible,,,,,20.00,5.00,(read only)\r\n"
    '"King, Ada",11,007,aking,"A",{},4.50,90\r\n'
    '"Lí, Bo",12,008,bli,A,{},,\r\n'
    '"Ng, Cy",13,009,cng,=A,{},,\r\n'
    '"Student, Test",99,,x,A,,,\r\n'
)
MOODLE = (
    'Identifier,"Full name","Email address",Status,Group,Grade,"Maximum Grade","Last modified"\n'
    '"Participant 11","Ada King",a@example.org,Submitted,Owls,{},20.00,-\n'
    '"Participant 12","Bo Lí",b@example.org,Submitted,Owls,{},20.00,-\n'
    '"Participant 13","Cy Ng",c@example.org,"No submission","Default group",{},20.00,-\n'
)
GERMAN = (
    'ID,"Vollständiger Name",Status,Bewertung,Bestwertung,"Zuletzt geändert"\n'
    'Teilnehmer/in11,"Ada King",Abgegeben,{},"20,00",-\n'
    'Teilnehmer/in12,"Bo Lí",Abgegeben,{},"20,00",-\n'
    'Teilnehmer/in13,"Cy Ng",Nichts,{},"20,00",-'
)
BRIGHTSPACE = (
    "OrgDefinedId,Username,Last Name,First Name,Bot Points Grade <Numeric MaxPoints:20>,"
    "End-of-Line Indicator\r\n#007,#aking,King,Ada,{},#\r\n#008,#bli,Lí,Bo,{},#\r\n"
    "#009,#cng,Ng,Cy,{},#\r\n"
)
OF_CANVAS = [("kingada", "11"), ("libo", "12")]
BY_NAME = [("Ada King", "11"), ("Bo Lí", "12")]
MARKS = "12.50", "5.00", "0.00"


def blank(template):
    return template.format("", "", "")


def filled(tmp_path, content, site, authors, column=None):
    """The first submission gets 12.5, and the second 5."""
    path = tmp_path / "grades.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    book = Gradebook(path, column or ("bot" if site == "canvas" else None))
    handed_in = [Submission(who, tuple(ids), {path: ""}) for who, *ids in authors]
    missing = book.match(handed_in, site)
    marks = [*zip(handed_in, (12.5, 5), strict=False), *((each, 0) for each in missing)]
    assert book.maximum == 20
    book.fill(dict(marks), first_seen=dict)
    return book.content().decode(), [each.who for each in missing], book.doubts


@pytest.mark.parametrize(
    ("template", "site", "authors", "marks"),
    [
        (CANVAS, "canvas", OF_CANVAS, MARKS),
        (
            CANVAS.replace(",", ";").replace("; ", ", ").replace(".", ","),
            "canvas",
            OF_CANVAS,
            ("12,50", "5,00", "0,00"),
        ),
        (
            CANVAS.replace("Student,ID", "LastName,FirstName,ID")
            .replace("\n,", "\n,,")
            .replace("ble,", "ble,,")
            .replace(", ", '","'),
            "canvas",
            OF_CANVAS,
            MARKS,
        ),
        (MOODLE, "moodle", BY_NAME, MARKS),
        (MOODLE, "moodle", [("Owls", "13"), ("Default group",)], ("12.50", "12.50", "5.00")),
        (
            MOODLE.replace("Owls", "Team_1"),
            "moodle",
            [("Team 1", "13")],
            ("12.50",) * 2 + ("0.00",),
        ),
        (MOODLE, "moodle", [("Participant", "11"), ("Participant", "12")], MARKS),
        (GERMAN, "moodle", BY_NAME, ('"12,50"', '"5,00"', '"0,00"')),
        (BRIGHTSPACE, "brightspace", [("Ada King", "009"), ("Bo Lí", "2")], MARKS),
        (BRIGHTSPACE, "folders", [("AKing",), ("Lí, Bo",)], MARKS),
        (BRIGHTSPACE, "gradescope", [("A and B", "007", "008")], ("12.50", "12.50", "0.00")),
    ],
    ids=range(11),
)
def test_one_column_is_filled_in_and_no_other_byte_changes(
    template, site, authors, marks, tmp_path
):
    text, _, doubts = filled(tmp_path, blank(template), site, authors)
    assert (text, doubts) == (template.format(*marks), [])


@pytest.mark.parametrize(("separator", "encoding"), [(";", "cp1252"), ("\t", "utf-16")])
def test_a_file_that_a_spreadsheet_has_saved_comes_back_as_the_site_reads_it(
    separator, encoding, tmp_path
):
    rows = [["Marks"], [], *csv.reader(io.StringIO(blank(MOODLE).replace("20.00", "20")))]
    csv.writer(saved := io.StringIO(), delimiter=separator).writerows(rows)
    text, _, _ = filled(tmp_path, saved.getvalue().encode(encoding), "moodle", BY_NAME)
    expected = MOODLE.format(*MARKS).replace("20.00", "20")
    assert [*csv.reader(io.StringIO(text))] == [*csv.reader(io.StringIO(expected))]


def test_an_excuse_stays_and_so_does_the_mark_of_one_who_is_not_in_this_download(tmp_path):
    text, missing, doubts = filled(tmp_path, CANVAS.format("3", "EX", "17"), "canvas", OF_CANVAS)
    assert (text, missing) == (CANVAS.format("12.50", "EX", "17"), ["Ng, Cy"])
    assert doubts == [
        "kingada had '3', and now has 12.50.",
        "libo keeps 'EX', in place of 5.00.",
        "Ng, Cy keeps '17', in place of 0.00.",
    ]


@pytest.mark.parametrize(
    ("template", "site", "authors", "marks", "doubt"),
    [
        (CANVAS, "canvas", [OF_CANVAS[0], ("owls", "12")], ("12.50", "5.00", ""), "a group"),
        (CANVAS, "canvas", [OF_CANVAS[0], ("gone", "77")], ("12.50", "", ""), "matches no row"),
        (MOODLE, "moodle", [BY_NAME[0], ("Renamed", "13")], ("12.50", "", ""), "matches no row"),
        (
            BRIGHTSPACE.replace("Ng,Cy", "Lí,Bo"),
            "brightspace",
            BY_NAME,
            ("12.50", "", ""),
            "2 rows",
        ),
    ],
    ids=range(4),
)
def test_nobody_gets_zero_while_some_work_may_be_theirs(
    template, site, authors, marks, doubt, tmp_path
):
    text, _, doubts = filled(tmp_path, blank(template), site, authors)
    assert text == template.format(*marks)
    assert doubt in doubts[0]


@pytest.mark.parametrize(
    ("content", "site", "authors", "column", "words"),
    [
        (CANVAS, "folders", BY_NAME, None, "'Bot .55.', 'Bot report .56.'.*give --column"),
        (CANVAS, "canvas", OF_CANVAS, "Final", "none is 'Final'"),
        (CANVAS.replace("Points Possible", ""), "canvas", OF_CANVAS, None, "no maximum of points"),
        (CANVAS.replace("20.00", "0.00"), "canvas", OF_CANVAS, "Bot", "no maximum of points"),
        (CANVAS, "moodle", BY_NAME, "bot", "the export of the same site"),
        (CANVAS, "canvas", [("anon Qr5tU", "Qr5tU")], None, "no submission is by a student"),
        (CANVAS, "canvas", [OF_CANVAS[0], ("aking",)], None, "King, Ada would get two marks"),
        ("name,mark\nAda,3\n", "folders", BY_NAME, None, "is not a CSV export"),
        ("", "folders", BY_NAME, None, "is not a CSV export"),
    ],
    ids=range(9),
)
def test_a_gradebook_that_does_not_fit_is_refused(content, site, authors, column, words, tmp_path):
    with pytest.raises(InputError, match=words):
        filled(tmp_path, blank(content), site, authors, column)


_ROWS = st.lists(st.lists(st.text('a ,;"\r\né'), min_size=2, max_size=2), min_size=1)


@given(_ROWS, st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]), st.sampled_from(",;"))
def test_a_sheet_is_read_as_csv_reads_it_and_written_back_exactly(rows, quoting, separator):
    csv.writer(file := io.StringIO(), delimiter=separator, quoting=quoting).writerows(rows)
    sheet = Sheet(file.getvalue(), separator)
    assert sheet.rows[: len(rows)] == [[cell.strip() for cell in row] for row in rows]
    assert sheet.filled(0, {}, 0, separator) == file.getvalue()


def test_a_download_and_its_gradebook_become_marks(bubblewrap, tmp_path):
    download = {
        "kingada_11_1_bot.py": steady(1),
        "libo_LATE_12_2_mine-1.py": dedent(steady(1)).replace("\n", "\r\n").encode(),
        "libo_LATE_12_3_report.pdf": "%PDF",
    }
    write_files(tmp_path, {"class.zip": zipped(download), "grades.csv": blank(CANVAS).encode()})
    flags = "--submissions class.zip --gradebook grades.csv --column Bot --against random,greedy"
    run = Run(tmp_path / "out", *flags.split(), "--games", 5, "--seed", "s")
    mark = f"{20 * run.rows['kingada']['points'] / 10:.2f}"
    assert 0 < float(mark) < 20
    assert (run.out / "gradebook.csv").read_bytes() == CANVAS.format(mark, mark, "0.00").encode()
    columns = "id", "status", "late", "same_files"
    assert {name: [row[key] for key in columns] for name, row in run.marks.items()} == {
        "kingada": ["11", "ok", "false", "libo"],
        "libo": ["12", "ok", "true", "kingada"],
        "Ng Cy": ["13", "nothing was handed in", "", ""],
    }
    assert float(run.marks["libo"]["mark"]) == float(mark)

    # The teacher imports that, takes marks off for lateness, and excuses the third student.
    write_files(tmp_path, {"grades.csv": CANVAS.format(mark, "1.00", "EX").encode()})
    again = Run(tmp_path / "out", *flags.split(), "--games", 5)
    assert (again.out / "gradebook.csv").read_bytes() == (tmp_path / "grades.csv").read_bytes()
    assert "libo keeps '1.00'" in again.notes and "kingada keeps" not in again.notes
    assert again.marks["Ng Cy"]["mark"] == "" and "Rank" not in again.feedback("Ng Cy")
