"""Making invitations, and finding the one that a new bot brings."""

from collections.abc import Sequence

from hanamikoji.arena import tokens
from hanamikoji.arena.director.writer import Transaction
from hanamikoji.arena.messages import Caller
from hanamikoji.arena.resources import NodeResources
from hanamikoji.errors import Code, RefusalError
from hanamikoji.names import check_text
from hanamikoji.store import invitations
from hanamikoji.store.database import Database

MAX_INVITATIONS = 1000


async def make_invitations(
    transaction: Transaction,
    database: Database,
    caller: Caller,
    wanted: Sequence[tuple[str, str]],
    request_id: str,
) -> list[str]:
    """Takes labels and owners, and returns a code for each. A repeated request gets new codes."""
    if not 1 <= len(wanted) <= MAX_INVITATIONS:
        raise RefusalError(
            Code.INVALID_ARGUMENT, f"ask for 1 to {MAX_INVITATIONS:,} invitations at a time"
        )
    for label, owner in wanted:
        check_text("the label", label)
        check_text("the owner", owner)
    request = tokens.request_hash(request_id)
    earlier = await database.read(invitations.by_request, request) if request else []
    if earlier and [(made.label, made.owner) for made in earlier] != list(wanted):
        raise RefusalError(Code.INVALID_ARGUMENT, "that request_id was for other invitations")
    codes = [tokens.new_invitation_code() for _ in wanted]
    hashes = [tokens.invitation_hash(code) for code in codes]
    transaction.audit(caller, "invite", f"{len(codes)} {'again' if earlier else 'new'}")
    if earlier:
        transaction.write(invitations.replace_codes, [made.id for made in earlier], hashes)
    else:
        transaction.write(invitations.add, request, wanted, hashes)
    return codes


async def unused_invitation(resources: NodeResources, code: str) -> invitations.Invitation | None:
    """None if there is no code, and the arena needs none."""
    if not code:
        if resources.settings.registration == "open":
            return None
        problem = "this arena needs an invitation: get a code from the organiser, and use --invite"
    else:
        code_hash = tokens.invitation_hash(code)
        found = await resources.database.read_as_writer(invitations.by_code, code_hash)
        if found and not found.bot:
            return found
        fate = "has been used" if found else "does not exist"
        problem = f"that invitation {fate}: ask the organiser"
    raise RefusalError(Code.PERMISSION_DENIED, problem)
