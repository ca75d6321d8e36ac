import csv

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hanamikoji_cli.errors import Failure
from hanamikoji_cli.inputs.rosters.reading import Invitee, read_roster


@pytest.fixture
def read(tmp_path):
    def read(content, **columns):
        path = tmp_path / "class list.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_roster(path, **columns)

    return read


def labels(roster):
    return [invitee.label for invitee in roster.invitees]


@pytest.mark.parametrize(
    "content",
    [
        "007\né8\n",
        "Label\n007\n\né8",
        'Name,Student number\n"Lovelace, Ada",007\nBo,é8\n',
        "sep=;\r\nNAME;STUDENT_ID\r\nLovelace, Ada; 007 \r\n;\r\nBo;é8\r\nTotal;2\r\n",
        "Algorithms 2030,,\n,,\nName,ID,\nAda,007,late\nBo,é8,\n",
        "Email,Role\r007,Student\ré8,Student\r",
        'id\n="007"\né8\n',
        "Name\tID\r\nAda\t007\r\nBo\té8\r\n".encode("utf-16"),
        "ID,Name\n007,Ada\né8,Bo\n".encode("utf-8-sig"),
        "ID,Name\n007,Ada\né8,Bo\n".encode("cp1252"),
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(read, content):
    assert labels(read(content)) == ["007", "é8"]


def test_columns_are_chosen_by_heading_or_by_number(read):
    expected = [Invitee("1", "red")]
    assert read("Team,Matrikel\nred,1", column="matrikel", owner_column="team").invitees == expected
    assert read("red,1", column="2", owner_column="1").invitees == expected
    assert read("Owner,ID\nred,1").invitees == expected


def test_the_organiser_is_told_what_was_assumed(read):
    remarks = " ".join(read("Name,ID\nZoë,1\nBo,1\n".encode("cp1252")).remarks)
    assert "'ID'" in remarks and "Windows-1252" in remarks and "repeat" in remarks


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "lists nobody"),
        ("Name,ID\n", "lists nobody"),
        ("Nimi,Tunnus\nAda,1\n", "--column HEADING"),
        ("Tunnus\n1\n2\n", "--column HEADING"),
        ("Name,ID\nAda,1\nBo,\n", "line 3 has no label"),
        ("Name,ID\nLovelace, Ada,1\n", "line 2 has more cells"),
        ("ID\n1.23457E+11\n", "rounded"),
        ("ID\n" + "x" * 201, "200 printable characters"),
        (b"PK\x03\x04 a workbook", "save it as CSV"),
        pytest.param("x\n" * 3_000_000, "5 MB", id="huge"),
    ],
)
def test_a_doubtful_roster_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(Failure, match=rf"class list\.csv: .*{cause}"):
        read(content)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    st.lists(st.tuples(st.text('ab ,;"花'), st.integers(0, 10**9).map(str)), min_size=1),
    st.sampled_from(",;\t"),
)
def test_whatever_a_spreadsheet_writes_is_read_back(tmp_path_factory, students, delimiter):
    path = tmp_path_factory.getbasetemp() / "generated.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("Name", "ID"), *students])
    assert labels(read_roster(path)) == [number for _, number in students]
