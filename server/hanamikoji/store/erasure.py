"""Removing what identifies a bot's author from versions, invitations and the audit log."""

import re
from collections.abc import Iterable

from sqlalchemy import Connection, bindparam, delete, select, update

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


def clear_log(connection: Connection, bot: Bot, new_name: str) -> list[str]:
    """Call it when the bot's own row has been changed. Returns where its words remain, and why.

    An entry that mentions the bot gets the new name, and loses its reason, which is free text.
    """
    names = [bot.name, *bot.former_names.splitlines()]
    words = _whole_words([*names, bot.label, bot.owner])
    others = {text: where for text, where in _names_and_labels(connection) if words.search(text)}
    others.pop(new_name, None)
    # "ada" is not meant where it is a part of "ada-2", if that is another bot.
    longer = _whole_words(text for text in others if not words.fullmatch(text))
    mention = re.compile(f"({longer.pattern})|{_whole_words(names).pattern}", re.IGNORECASE)
    for id, details in connection.execute(select(audit_log.c.id, audit_log.c.details)).all():
        subject, _, reason = details.partition(": ")
        cleared = mention.sub(lambda found: found[1] or new_name, subject)
        if cleared != subject or words.search(reason):
            connection.execute(update(audit_log).filter_by(id=id), {"details": cleared})
    return list(others.values())[:_MOST_REMAINING]


def _whole_words(texts: Iterable[str]) -> re.Pattern[str]:
    longest_first = sorted(filter(None, texts), key=len, reverse=True)
    choices = "|".join(map(re.escape, longest_first)) or "(?!)"
    # Only ASCII continues a word, since some scripts put no spaces between words.
    return re.compile(f"(?<![a-z0-9])(?:{choices})(?![a-z0-9])", re.IGNORECASE)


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
