"""`admin invite`, `uninvite` and `invitations`."""

import csv
import io

import pytest

from hanamikoji.v1.admin_pb2 import RevokeInvitationsRequest
from tests.cli.inputs.class_lists import written
from tests.cli.inputs.workbooks import workbook
from tests.cli.organiser import refusal
from tests.peers import refused

CLASS = "Name,ID,Email\nAda,s1,a@x.test\nÉmilie,s2,e@x.test\n"


@pytest.fixture
def invite(organiser):
    return lambda content, *flags: organiser.attempt("admin", "invite", written(content), *flags)


def rows(outcome):
    assert outcome.code == 0, outcome
    return list(csv.DictReader(io.StringIO(outcome.out)))


def codes(outcome):
    return {row["label"]: row["code"] for row in rows(outcome)}


def labels(organiser):
    return [each["label"] for each in organiser.json("admin", "invitations")["invitations"]]


def test_the_same_list_again_makes_nothing_and_says_how_to_get_codes(organiser, invite, admin):
    first = codes(invite(CLASS))
    admin.register("ada", invitation=first["s1"])
    line = refusal(invite(CLASS.replace("s2", "S2")), 1)
    assert "already" in line and "empty" in line and "--new-codes" in line
    assert labels(organiser) == ["s1", "s2"]
    admin.register("emilie", invitation=first["s2"])


def test_a_longer_list_invites_only_the_newcomers(organiser, invite):
    invite(CLASS)
    outcome = invite(CLASS + "Bo,s3,b@x.test\n")
    assert [(row["label"], row["Name"]) for row in rows(outcome)] == [("s3", "Bo")]
    assert all(words in outcome.err for words in ("s1, s2", "not in this output", "uninvite"))
    assert labels(organiser) == ["s1", "s2", "s3"]


def test_new_codes_replace_only_the_unused_ones_of_the_list(organiser, invite, admin):
    first = codes(invite(CLASS + "Bo,s3,b@x.test\n"))
    admin.register("ada", invitation=first["s1"])
    second = codes(invite(CLASS, "--new-codes"))
    assert list(second) == ["s2"]
    with refused("PERMISSION_DENIED", "revoked"):
        admin.register("emilie", invitation=first["s2"])
    admin.register("emilie", invitation=second["s2"])
    admin.register("bo", invitation=first["s3"])
    assert "registered a bot" in refusal(invite(CLASS, "--new-codes"), 1)
    assert "class list" in refusal(organiser.attempt("admin", "invite", 2, "--new-codes"), 2)


def test_a_label_gets_as_many_invitations_as_it_has_rows(organiser, invite):
    """There are more than one call can make or list."""
    assert len({row["code"] for row in rows(invite("owls\n" * 1200))}) == 1200
    assert len(labels(organiser)) == 1200
    refusal(invite("owls\n" * 1200), 1)
    outcome = invite("owls\n" * 1202)
    assert len(rows(outcome)) == 2 and "last rows" in outcome.err


def test_the_owner_tells_rows_with_one_label_apart(invite):
    invite("Name,Owner\nJo,red\n")
    outcome = invite("Name,Owner\nJo,blue\nJo,red\n", "--column", "Name")
    assert [row["owner"] for row in rows(outcome)] == ["blue"]
    refusal(invite("Name,Owner\nJo,green\n"), 1)


def test_a_count_always_makes_new_codes(organiser):
    for _ in range(2):
        organiser.do("admin", "invite", 2)
    assert labels(organiser) == [None] * 4


def test_unused_invitations_are_revoked_together_or_not_at_all(organiser, invite, admin):
    made = codes(invite(CLASS + "Bo,s3,b@x.test\n"))
    admin.register("ada", invitation=made["s1"])
    assert "used by 'ada'" in refusal(organiser.attempt("admin", "uninvite", "s2", "s1"), 1)
    assert "'s9'" in refusal(organiser.attempt("admin", "uninvite", "s2", "s9"), 1)
    assert labels(organiser) == ["s1", "s2", "s3"]

    assert organiser.json("admin", "uninvite", "S2", "s3", "s3") == {"revoked": 2}
    assert labels(organiser) == ["s1"]
    assert organiser.json("admin", "log")["log"][0]["details"] == "2 invitations"
    with refused("PERMISSION_DENIED", "revoked"):
        admin.register("emilie", invitation=made["s2"])
    assert list(codes(invite(CLASS))) == ["s2"]
    with refused("INVALID_ARGUMENT", "1 to 1,000"):
        admin.admin.RevokeInvitations(RevokeInvitationsRequest())


def test_invitations_with_no_label_are_revoked_by_code_or_all_at_once(organiser, invite, admin):
    invite(CLASS)
    leaked, used, *_ = (row["code"] for row in rows(organiser.attempt("admin", "invite", 4)))
    assert organiser.json("admin", "uninvite", leaked.upper()) == {"revoked": 1}
    admin.register("ada", invitation=used)
    assert organiser.json("admin", "uninvite", "") == {"revoked": 2}
    assert labels(organiser) == ["s1", "s2", None]


def test_the_other_columns_stay_on_this_machine(organiser, invite, tmp_path):
    invite("ID\ns1\n")
    printed = organiser.json("admin", "invite", written(CLASS))
    assert printed["skipped"] == ["s1"]
    assert [each["columns"]["Email"] for each in printed["invitations"]] == ["e@x.test"]
    organiser.do("admin", "backup", tmp_path / "backup.db")
    assert b"x.test" not in (tmp_path / "backup.db").read_bytes()


def test_the_lists_own_columns_follow_the_code_and_are_no_formulas(invite):
    (row,) = rows(invite("Name,ID,=1+1\nAda,s1,@SUM(A1)\n"))
    assert list(row)[:3] == ["label", "owner", "code"]
    assert list(row.items())[3:] == [("Name", "Ada"), ("ID", "s1"), ("'=1+1", "'@SUM(A1)")]


def test_flags_say_how_to_read_the_list_and_the_command_says_how_it_did(invite):
    book = workbook(A=[["ID"], [1]], B=[["Name", "ID", "Team"], ["Total", 2, "red"]])
    assert "--sheet with one of 'A', 'B'" in refusal(invite(book), 1)
    outcome = invite(book, "--sheet=B", "--column=Name", "--owner-column=Team", "--all-rows")
    assert [(row["label"], row["owner"]) for row in rows(outcome)] == [("Total", "red")]
    assert "The labels come from 'Name'. The first person is on line 2" in outcome.err
