import pytest

from hanamikoji.names import name_key
from hanamikoji.store import audit, erasure
from hanamikoji.store.bots import Bot


@pytest.mark.parametrize(
    ("name", "typed"), [("\u00c9mile", "e\u0301mile"), ("Straße", "STRASSE"), ("ada", "\uff41da")]
)
def test_a_bot_leaves_the_log_however_an_appeal_has_spelled_it(connection, name, typed):
    for details in (
        f"bot {typed}, tournament cup: ill",
        f"bot bo, opponent {typed}",
        "bot bo: ill",
    ):
        audit.add(connection, audit.AuditEntry(0, "void", details, "(admin token)"))
    erasure.clear_log(connection, Bot(1, name, name_key(name), *[""] * 5, False, 0), "erased-1")
    assert [entry.details for _, entry in audit.page(connection, None, 10)] == [
        "bot bo: ill",
        "bot bo, opponent erased-1",
        "bot erased-1, tournament cup",
    ]
