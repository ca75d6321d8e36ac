"""Removing what identifies a bot's author from versions, invitations and the audit log."""

import re
from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, delete, select, update

from hanamikoji.names import name_key
from hanamikoji.store.bots import Bot, Version
from hanamikoji.store.tables import (
    admins,
    audit_log,
    bots,
    invitations,
    seasons,
    tournaments,
    versions,
)

_MOST_REMAINING = 20
# Where a bot's name stands in the subject of an entry, as in "bot ada, opponent bo", "ada in cup",
# "ada to zoe" and "ada v bo in cup". A bot may well be named "bot" or "cup".
_BEFORE_A_BOT = r"(^|^bot |, bot |, opponent | to | v )"
_AFTER_A_BOT = r"(?=$|, | in | from | to | v )"
# An appeal is logged with its bots as the admin has typed them.
_BOT_IN_AN_APPEAL = re.compile(r"(?:^bot|, bot|, opponent) ([^,:]+)")
_NAMES_NO_BOT = re.compile(
    r"tournament (?!enter|withdraw).*|season start|grant|revoke|invite|prune"
)


def version_label(place: int) -> str:
    """For an erased bot's versions, oldest first."""
    return f"#{place + 1}"


def relabel_versions(connection: Connection, own: list[Version]) -> list[Version]:
    relabelled = [version._replace(label=version_label(n)) for n, version in enumerate(own)]
    save = update(versions).where(versions.c.id == bindparam("of"))
    # Labels are unique, so they first get ones that no author can have chosen.
    for mark in ("\n", "") if own else ():
        connection.execute(save, [{"of": v.id, "label": mark + v.label} for v in relabelled])
    return relabelled


def clear_invitations(connection: Connection, bot: Bot) -> None:
    """Also deletes unused ones with its label, such as one whose code was lost."""
    connection.execute(update(invitations).filter_by(bot_id=bot.id).values(label="", owner=""))
    if bot.label:
        connection.execute(delete(invitations).filter_by(bot_id=None, label=bot.label))


def clear_log(connection: Connection, bot: Bot, new_name: str) -> None:
    """An entry about the bot loses its reason, which is free text. Others lose only its words."""
    entries, keys = connection.execute(select(audit_log)).all(), set(map(name_key, _names(bot)))
    typed = {name for entry in entries for name in _BOT_IN_AN_APPEAL.findall(entry.details)}
    spellings = _any_of([*_names(bot), *(name for name in typed if name_key(name) in keys)])
    as_a_bot = re.compile(f"{_BEFORE_A_BOT}{spellings}{_AFTER_A_BOT}", re.IGNORECASE)
    words = _words_of(bot)
    for entry in entries:
        if _NAMES_NO_BOT.fullmatch(entry.action):
            continue
        subject, colon, reason = entry.details.partition(": ")
        if (details := as_a_bot.sub(rf"\g<1>{new_name}", subject)) == subject:
            details += colon + words.sub(new_name, reason)
        if details != entry.details:
            connection.execute(update(audit_log).filter_by(id=entry.id), {"details": details})


def remaining(connection: Connection, bot: Bot) -> list[str]:
    """After the erasure: some places where its words stay, as part of something else."""
    words = _words_of(bot)
    found = {text: where for text, where in _names_and_labels(connection) if words.search(text)}
    for entry in connection.execute(select(audit_log)):
        if words.search(entry.details) and not any(text in entry.details for text in found):
            found[entry.details] = f"the log's entry '{entry.action} {entry.details}'"
        if len(found) >= _MOST_REMAINING:
            break
    return list(found.values())[:_MOST_REMAINING]


def _names(bot: Bot) -> list[str]:
    return [bot.name, *bot.former_names.splitlines()]


def _words_of(bot: Bot) -> re.Pattern[str]:
    # Only ASCII continues a word, since some scripts put no spaces between words.
    choices = _any_of([*_names(bot), bot.label, bot.owner])
    return re.compile(f"(?<![a-z0-9]){choices}(?![a-z0-9])", re.IGNORECASE)


def _any_of(texts: list[str]) -> str:
    longest_first = sorted(filter(None, texts), key=len, reverse=True)
    return f"(?:{'|'.join(map(re.escape, longest_first))})"


def _names_and_labels(connection: Connection) -> Iterable[tuple[str, str]]:
    """Each with the place where it stands, in words."""
    for what, table in ("tournament", tournaments), ("season", seasons), ("admin", admins):
        for name in connection.scalars(select(table.c.name)):
            yield name, f"the name of the {what} '{name}'"
    for row in connection.execute(select(invitations).filter_by(bot_id=None)):
        yield from ((text, "an unused invitation") for text in (row.label, row.owner))
    for row in connection.execute(select(versions.c.label, bots.c.name).join(bots)):
        yield row.label, f"a version label of the bot '{row.name}'"
    for row in connection.execute(select(bots)):
        for name in row.former_names.splitlines():
            yield name, f"a former name of the bot '{row.name}'"
        for field in ("owner", "label", "name"):
            yield getattr(row, field), f"the {field} of the bot '{row.name}'"
