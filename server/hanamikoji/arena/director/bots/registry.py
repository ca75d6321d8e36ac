"""Who may play: registration, invitations, tokens, bans and versions."""

from collections.abc import Sequence

import structlog

from hanamikoji.arena import tokens
from hanamikoji.arena.director.bots.connections import Connections, LiveBot
from hanamikoji.arena.director.writer import Writer
from hanamikoji.arena.fair_clock import FairClock
from hanamikoji.errors import BANNED, TOKEN_REPLACED, Code, RefusalError
from hanamikoji.names import check_name, check_text, name_key
from hanamikoji.settings import DAY_MS, Settings
from hanamikoji.store import bots, invitations
from hanamikoji.store.bots import Bot, Version
from hanamikoji.store.invitations import Invitation

MAX_INVITATIONS = 1000
_RETRY_WINDOW_MS = 600_000

log = structlog.get_logger()


class Registry:
    """The caller holds the writer's lock."""

    def __init__(
        self, writer: Writer, roster: Connections, clock: FairClock, settings: Settings
    ) -> None:
        self._writer = writer
        self._roster = roster
        self._clock = clock
        self._settings = settings

    async def register(self, name: str, code: str, request_id: str) -> tuple[Bot, str]:
        """Returns the bot and its token."""
        check_name(name)
        request, token, now = (
            tokens.request_hash(request_id),
            tokens.new_token(),
            self._clock.wall(),
        )
        if taken := self._roster.by_key.get(name_key(name)):
            recent = now - taken.bot.created_at < _RETRY_WINDOW_MS
            if not (request and request == taken.bot.request_hash and recent):
                raise RefusalError(
                    Code.ALREADY_EXISTS, f"the name '{taken.bot.name}' is taken: choose another"
                )
            await self._save(taken, taken.bot._replace(token_hash=tokens.hash_of(token)))
            return taken.bot, token
        invitation = await self._invitation(code)
        if len(self._roster.by_id) >= self._settings.limits.bots:
            raise RefusalError(
                Code.RESOURCE_EXHAUSTED,
                f"this arena is at its limit of {self._settings.limits.bots:,} bots",
            )
        bot = Bot(
            id=0,
            name=name,
            name_key=name_key(name),
            token_hash=tokens.hash_of(token),
            request_hash=request,
            label=invitation.label if invitation else "",
            owner=invitation.owner if invitation else "",
            version="",
            banned=False,
            created_at=now,
        )
        bot = await self._writer.write(bots.add, bot, invitation.id if invitation else None)
        self._roster.add(bot)
        log.info("bot registered", bot=name)
        return bot, token

    async def invite(self, wanted: Sequence[tuple[str, str]], request_id: str) -> list[str]:
        """Takes labels and owners, and returns a code for each."""
        if not 1 <= len(wanted) <= MAX_INVITATIONS:
            raise RefusalError(
                Code.INVALID_ARGUMENT, f"ask for 1 to {MAX_INVITATIONS:,} invitations at a time"
            )
        for label, owner in wanted:
            check_text("the label", label)
            check_text("the owner", owner)
        request = tokens.request_hash(request_id)
        earlier = (
            await self._writer.database.read(invitations.by_request, request) if request else []
        )
        if earlier and [(made.label, made.owner) for made in earlier] != list(wanted):
            raise RefusalError(Code.INVALID_ARGUMENT, "that request_id was for other invitations")
        codes = [tokens.new_invitation_code() for _ in wanted]
        hashes = [tokens.invitation_hash(code) for code in codes]
        self._writer.audit_next_write("invite", f"{len(codes)} {'again' if earlier else 'new'}")
        if earlier:
            await self._writer.write(invitations.replace_codes, [i.id for i in earlier], hashes)
        else:
            await self._writer.write(invitations.add, request, wanted, hashes)
        return codes

    async def replace_token(self, competitor: LiveBot) -> str:
        token = tokens.new_token()
        self._writer.audit_next_write("replace token", competitor.bot.name)
        changed = competitor.bot._replace(token_hash=tokens.hash_of(token), request_hash="")
        await self._save(competitor, changed)
        self._roster.dismiss(competitor, Code.UNAUTHENTICATED, TOKEN_REPLACED)
        return token

    async def set_banned(self, competitor: LiveBot, banned: bool, reason: str = "") -> None:
        check_text("the reason", reason)
        if competitor.bot.banned != banned:
            details = f"{competitor.bot.name}: {reason}" if reason else competitor.bot.name
            self._writer.audit_next_write("ban" if banned else "unban", details)
            await self._save(competitor, competitor.bot._replace(banned=banned))
        else:
            await self._writer.confirm()
        if banned:
            self._roster.dismiss(competitor, Code.PERMISSION_DENIED, BANNED)

    async def use_version(self, competitor: LiveBot, label: str) -> Version:
        bot = competitor.bot._replace(version=label)
        if label in competitor.versions:
            if bot != competitor.bot:
                await self._save(competitor, bot)
            return competitor.versions[label]
        now, allowed = self._clock.wall(), self._settings.limits.versions_per_day
        if sum(now - v.created_at < DAY_MS for v in competitor.versions.values()) >= allowed:
            raise RefusalError(
                Code.FAILED_PRECONDITION,
                f"'{bot.name}' has had its {allowed} new versions in 24 hours: use an earlier "
                "label, and try changes with 'hanamikoji match'",
            )
        version = await self._writer.write(bots.add_version, bot, now)
        competitor.bot = bot
        self._roster.add_version(version)
        return version

    async def _save(self, competitor: LiveBot, bot: Bot) -> None:
        await self._writer.write(bots.save, bot)
        competitor.bot = bot

    async def _invitation(self, code: str) -> Invitation | None:
        if not code:
            if self._settings.registration == "open":
                return None
            problem = (
                "this arena needs an invitation: get a code from the organiser, and use --invite"
            )
        else:
            found = await self._writer.database.read(
                invitations.by_code, tokens.invitation_hash(code)
            )
            if found and not found.bot:
                return found
            fate = "has been used" if found else "does not exist"
            problem = f"that invitation {fate}: ask the organiser"
        raise RefusalError(Code.PERMISSION_DENIED, problem)
