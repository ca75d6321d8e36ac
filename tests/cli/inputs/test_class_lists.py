"""Class lists as schools' systems and spreadsheets export them."""

import csv
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hanamikoji_cli.errors import Failure
from hanamikoji_cli.inputs.class_lists import Invitee
from tests.cli.inputs.class_lists import labels, read, refused

pytestmark = pytest.mark.quick


@pytest.mark.parametrize(
    "content",
    [
        "007\né8\n",
        "Label\n007\n\né8",
        'Name,Student number\n"Lovelace, Ada",007\nBo,é8\n',
        "sep=;\r\nNAME;STUDENT_ID\r\nLovelace, Ada; 007 \r\n;\r\nBo;é8\r\n",
        "Algorithms 2030,,\n,,\nName,ID,\nAda,007,late\nBo,é8,\n",
        "Email,Role\r007,Student\ré8,Student\r",
        'id\n="007"\né8\n',
        "Name\tID\r\nAda\t007\r\nBo\té8\r\n".encode("utf-16"),
        "ID,Name\n007,Ada\né8,Bo\n".encode("utf-8-sig"),
        "ID,Name\n007,Ada\né8,Bo\n".encode("cp1252"),
    ],
)
def test_a_class_list_reads_the_same_however_it_was_saved(content):
    assert labels(read(content)) == ["007", "é8"]


def test_columns_are_chosen_by_heading_or_by_number():
    expected = [Invitee("1", "red")]
    assert read("Team,Matrikel\nred,1", column="matrikel", owner_column="team").invitees == expected
    assert read("red,1", column="2", owner_column="1").invitees == expected
    assert read("Owner,ID\nred,1").invitees == expected


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1251", ["Ольга Смирнова", "Пётр Кузнецов"]),
        ("cp1250", ["Łukasz Wójcik", "Małgorzata Dąbrowska"]),
        ("cp1252", ["Émilie Roux", "Jürgen Köhl"]),
        ("cp932", ["山田 花子", "佐藤 太郎"]),
    ],
)
def test_a_list_in_a_windows_code_page_gives_the_names_as_they_were_typed(encoding, names):
    people = read("\r\n".join(["Name", *names]).encode(encoding))
    assert (labels(people), "not Unicode" in people.remarks[0]) == (names, True)


def test_labels_repeat_only_if_the_organiser_has_chosen_their_column():
    with pytest.raises(
        Failure, match=r"2 rows have the label 'Jo': .* --column with one of 'Name', 'Nr'"
    ):
        read("Name,Nr\nJo,1\nJo,2")
    assert "repeat" in read("Name,Nr\nJo,1\nJo,2", column="Name").remarks[-1]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    st.lists(
        st.tuples(st.text('ab ,;"花'), st.integers(0, 10**9).map(str)),
        min_size=1,
        unique_by=lambda each: each[1],
    ),
    st.sampled_from(",;\t"),
)
def test_whatever_a_spreadsheet_writes_is_read_back(students, delimiter):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows([("Name", "ID"), *students])
    assert labels(read(text.getvalue())) == [number for _, number in students]


CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),Final Score
,,,,,Manual Posting,
    Points Possible,,,,,20.00,(read only)
"Okafor, Ngozi",71,n9,nokafor,AI 2,18,90
"Berg, Søren",72,n8,sberg,AI 2,11,55
"Student, Test",99,,f00d,AI 2,,
"""

MOODLE = """\
"First name","Last name","ID number","Email address",Groups
Ngozi,Okafor,,n@x.test,Owls
Søren,Berg,,s@x.test,
"""

BLACKBOARD = """\
"Last Name"\t"First Name"\t"Username"\t"Student ID"\t"Total [Total Pts: 20]"
"Okafor"\t"Ngozi"\t"nokafor"\t"71"\t"18"
"Ito_PreviewUser"\t"Ken"\t"kito_previewuser"\t""\t""
"Berg"\t"Søren"\t"sberg"\t"72"\t"11"
""".encode("utf-16")

CLASSROOM = """\
Last Name,First Name,Email Address,Quiz
Date,,,3 May 2031
Points,,,20
Class average,,,14.5
Okafor,Ngozi,n@x.test,18
Date,Jun,j@x.test,11
"""


def options(flags):
    flag, _, value = flags.partition(" ")
    return {flag[2:].replace("-", "_"): value or True} if flag else {}


def short(value):
    return ascii(value)[:30]


@pytest.mark.parametrize(
    ("content", "expected", "remarks"),
    [
        (CANVAS, ["71", "72"], ["Manual Posting", "Points Possible", "Student, Test"]),
        ("Quiz,Student,ID\n20,Points Possible,\n18,Jo,71\n", ["71"], ["Points Possible"]),
        ("games\nName,ID\nJo,71\n", ["71"], ["line 1 (games)"]),
        (MOODLE, ["n@x.test", "s@x.test"], ["'Email address'"]),
        (BLACKBOARD, ["71", "72"], ["Ito_PreviewUser"]),
        (CLASSROOM, ["n@x.test", "j@x.test"], ["line 2", "line 3", "Class average"]),
        ("LastName,FirstName,ID\nLi,Jo,71\nStudent,Test,99\n", ["71"], ["Student, Test"]),
        ("identifier,github_username,name\nn9,jo,Jo Li\nn8,,\n", ["n9", "n8"], ["'identifier'"]),
        ("Nachname;Matrikelnummer;E-Mail-Adresse\r\nKöhl;71;k@x\r\n".encode("cp1252"), ["71"], []),
        ("Name;Matrikelnummer\nJo Li;71\nJo Li;72\n", ["71", "72"], ["'Matrikelnummer'"]),
        ("PRENOM;NOM;N° ÉTUDIANT\nLéa;Petit;71\n", ["71"], []),
        ("Nombre;Apellido(s);Grupos\nInés;Gil;A\n", ["Inés Gil"], ["'Nombre' with"]),
        ("Vorname;Name\nJo;Li\n", ["Jo Li"], ["'Vorname' with 'Name'"]),
        ("|Name|ID|\n|---|---|\n|Jo|71|\n", ["71"], ["line 2"]),
        ("氏名,学籍番号\n花子,71\n", ["71"], []),
        ("netid\nnokafor\nsberg\n", ["nokafor", "sberg"], ["'netid'"]),
        (
            "DAVID\nSigrid\n",
            ["DAVID", "Sigrid"],
            ["no headings. The first person is on line 1 (DAVID)"],
        ),
        ("Jo Li\nTotal Eclipse\n", ["Jo Li", "Total Eclipse"], []),
        ("Class list\n\nName\nJo Li\n", ["Jo Li"], ["Class list"]),
        ("ID,Name\n71,Jo\n\ufeffID,name\n72,Al\n", ["71", "72"], ["line 3"]),
        ("kim\n# lee\n", ["kim"], ["# lee"]),
        ('ID,Note\n71,"a\nb"\n72,c\n', ["71", "72"], []),
    ],
    ids=short,
)
def test_an_export_gives_its_people_and_names_the_other_rows(content, expected, remarks):
    people = read(content)
    assert labels(people) == expected
    assert [each for each in remarks if each not in " ".join(people.remarks)] == []


@pytest.mark.parametrize(
    ("content", "doubt", "flags", "expected"),
    [
        ("kim\nemail\nlee\n", "line 2 (email)", "--column 1", ["kim", "email", "lee"]),
        ("Class list\nName\nJo Li\n", "line 2 (Name)", "--column Name", ["Jo Li"]),
        ("Al,71\nName,ID\nJo,72\n", "line 2 (Name, ID)", "--column ID", ["72"]),
        ("kim,Student\nlee,Student\n", "line 1 (kim", "--column 1", ["kim", "lee"]),
        ("k@x,Student\nl@x,Tutor\n", "line 1 (k@x", "--column 1", ["k@x", "l@x"]),
        ("Osoite\nk@x\nl@x\n", "line 1 (Osoite)", "--column Osoite", ["k@x", "l@x"]),
        ("kim\ntotal\nlee\n", "line 2 (total)", "--all-rows", ["kim", "total", "lee"]),
        ("Name,Team\nJo,1\nTotal,2\nAl,2", "line 3 (Total", "--all-rows", ["Jo", "Total", "Al"]),
        ("ID,Email\n71,k@x\n,l@x\n", "(l@x) has no label", "--column Email", ["k@x", "l@x"]),
    ],
    ids=short,
)
def test_a_doubt_is_named_with_the_flag_that_settles_it(content, doubt, flags, expected):
    line = refused(content)
    assert doubt in line and flags.split()[0] in line
    assert labels(read(content, **options(flags))) == expected


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ('ID,Note\n71,"late\n72,\n73,"ill"\n', "", "line 2 has a stray quote"),
        ('kim\n"lee\nmax\n', "", "line 2 has a stray quote"),
        ("", "", "lists nobody"),
        ("Name,ID\n", "", "lists nobody"),
        ("Nimi,Tunnus\nAda,1\n", "", "--column HEADING"),
        ("Tunnus\n1\n2\n", "", "--column HEADING"),
        ("Name,ID\nAda,1\nBo,\n", "", "line 3 (Bo) has no label"),
        ("Name,ID\nLovelace, Ada,1\n", "", "line 2 (Lovelace, Ada, 1) has more cells"),
        ("ID\n1.23457E+11\n", "", "rounded"),
        ("ID\n" + "x" * 201, "", "200 printable characters"),
        (b"PK\x03\x04 a workbook", "", "save it as CSV"),
        ("x\n" * 3_000_000, "", "5 MB"),
        ("ID\n71\n#N/A\n", "", "(#N/A) has a rounded number or a failed formula"),
        ("ID,Owner\n71," + "x" * 201, "", "line 2: the owner"),
        ("ID,Email\n,k@x\n", "--column ID", "has no label"),
        ("Name,ID\nJo,71\n", "--column 2", "may be headings"),
        ("Name,Group\nJo,1\n", "--column 1", "may be headings"),
        ("<html>\n<td>Jo</td>\n</html>\n", "", "web page"),
        ("kim\n", "--sheet A", "no sheets"),
        ("kim\n" * 30_000, "", "too many rows"),
        (b"\xd0\xcf\x11\xe0 and so on", "", "damaged"),
    ],
    ids=short,
)
def test_a_faulty_list_is_refused_with_the_cause(content, flags, cause):
    assert cause in refused(content, **options(flags))


def test_options_choose_other_columns_and_rows_of_an_export():
    assert [each.owner for each in read(MOODLE, owner_column="Groups").invitees] == ["Owls", ""]
    assert labels(read(CANVAS, column="Student")) == ["Okafor, Ngozi", "Berg, Søren"]
    no_points = re.sub(r"\n[, ].*", "", CANVAS)
    assert labels(read(no_points, all_rows=True)) == ["71", "72", "99"]


AWKWARD = ["student", "Name", "Total", "Total Eclipse", "Date", "# 1", "Points Possible", "Jo Id"]


@settings(max_examples=60)
@given(
    names=st.lists(
        st.sampled_from(AWKWARD) | st.from_regex(r"[a-cé]{2,4}(,? [A-C]{2})?", fullmatch=True),
        min_size=1,
        max_size=6,
        unique=True,
    ),
    top=st.sampled_from([[], [["Name", "Score"]], [["Games 2031"], [], ["Student", "Score"]]]),
    width=st.sampled_from([1, 2]),
    footer=st.sampled_from([[], [["Total", "40"]]]),
    delimiter=st.sampled_from(",;\t"),
)
def test_everyone_is_invited_or_named_or_else_the_list_is_refused(
    names, top, width, footer, delimiter
):
    rows = [row[:width] for row in (*top, *([name, "8"] for name in names), *footer)]
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    try:
        people = read(text.getvalue())
    except Failure as failure:
        assert re.search(r"line \d|lists nobody|rows have the label", str(failure))
        return
    invited, remarks = labels(people), " ".join(people.remarks)
    assert set(invited) <= set(names)
    for line, name in enumerate(names, len(top) + 1):
        is_named = f"line {line} ({name}" in remarks or f"from '{name}'" in remarks
        assert name in invited or is_named
