"""The table of commands, and finding the one that is asked for.

Nothing heavy is imported until a command runs, so the lists of commands print at once.
"""

from hanamikoji_client.cli.errors import UsageError

# The words of a command: its function as "module:name", and its line in the help.
COMMANDS = {
    "demo": ("demo:demo", "Play a tournament of house bots on a throw-away server."),
    "new": ("new:new", "Write a working starter bot."),
    "check": ("check:check", "Test a bot before it enters anything."),
    "match": ("match:match", "Compare two bots on a throw-away server."),
    "replay": ("replay:replay", "See where a bot now differs from a recorded game."),
    "verify": ("verify:verify", "Check game records offline."),
    "serve": ("serve:serve", "Run the server."),
    "register": ("bot:register", "Register a bot, and save and print its token."),
    "play": ("play:play", "Connect a bot to a server."),
    "ladder": ("ladder:ladder", "Show the ratings."),
    "tournament create": ("tournament.create:create", "Create a tournament."),
    "tournament list": ("tournament.viewing:list_tournaments", "List tournaments, newest first."),
    "tournament show": ("tournament.viewing:show", "Show the standings and the results."),
    "tournament watch": ("tournament.viewing:watch", "Follow a tournament until it is over."),
    "tournament enter": ("tournament.controls:enter", "Enter a bot."),
    "tournament withdraw": ("tournament.controls:withdraw", "Withdraw a bot."),
    "tournament start": ("tournament.controls:start", "Close the entries and start play."),
    "tournament pause": ("tournament.controls:pause", "Stop dealing new games."),
    "tournament resume": ("tournament.controls:resume", "Go on after a pause."),
    "tournament cancel": ("tournament.controls:cancel", "End a tournament early."),
    "bot list": ("bot:list_bots", "List the registered bots."),
    "bot show": ("bot:show", "Show a bot's versions, results, forfeits and time."),
    "game list": ("game:list_games", "List finished games, newest first."),
    "game show": ("game:show", "Draw a game move by move."),
    "game export": ("game:export", "Write game records as JSON Lines."),
    "admin invite": ("admin.invitations:invite", "Make invitation codes, as CSV."),
    "admin invitations": (
        "admin.invitations:invitations",
        "List invitations and their bots, as CSV.",
    ),
    "admin replace-token": ("admin.controls:replace_token", "Give a bot a new token."),
    "admin ban": ("admin.controls:ban", "Shut a bot out."),
    "admin unban": ("admin.controls:unban", "Lift a ban."),
    "admin void": ("admin.controls:void", "Strike games from the standings and the ladder."),
    "admin log": ("admin.controls:log", "List what the admin has done."),
    "admin backup": ("admin.database:backup", "Save a copy of a running server's database."),
    "admin copy-database": ("admin.database:copy_database", "Copy a SQLite arena into PostgreSQL."),
    "completion": ("parsing:completion", "Print a tab-completion script for a shell."),
}

GROUPS = {
    "": "A bot arena for the card game Hanamikoji.",
    "tournament": "Create, run and follow tournaments.",
    "bot": "Read about registered bots.",
    "game": "List, show and export finished games.",
    "admin": "Invitations, tokens, bans, voiding games and backups.",
}


def dispatch(arguments: list[str]) -> None:
    """Run the command that the first words name, or print the help that they ask for."""
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:], "--help"]
    group = arguments.pop(0) if arguments and arguments[0] and arguments[0] in GROUPS else ""
    word, *rest = arguments or ["--help"]
    command = f"{group} {word}".strip()
    if command in COMMANDS:
        from hanamikoji_client.cli.parsing import run

        run(command, rest)
    elif word in ("--help", "-h"):
        print(_help(group))
    elif word == "--version":
        from importlib.metadata import version

        print(f"hanamikoji {version('hanamikoji')}")
    else:
        raise UsageError(_unknown(group, word))


def _members(group: str) -> dict[str, str]:
    """The words that may follow a group, each with its line of help."""
    members = {}
    for command, (_, summary) in COMMANDS.items():
        parent, _, word = command.rpartition(" ")
        if parent == group:
            members[word] = summary
        elif not group:
            members[parent] = GROUPS[parent]
    return members


def _help(group: str) -> str:
    program = f"hanamikoji {group}".strip()
    members = _members(group)
    width = max(map(len, members))
    lines = [f"Usage: {program} COMMAND [OPTIONS]", "", GROUPS[group], "", "Commands:"]
    lines += [f"  {word:{width}}  {summary}" for word, summary in members.items()]
    lines += ["", f"'{program} COMMAND --help' describes a command."]
    if not group:
        lines.append("'hanamikoji --version' prints the version.")
    return "\n".join(lines)


def _unknown(group: str, word: str) -> str:
    from difflib import get_close_matches

    program = f"hanamikoji {group}".strip()
    if word.startswith("-"):
        return f"a command must come before {word}: see '{program} --help'"
    guesses = get_close_matches(word.lower(), _members(group), n=1, cutoff=0.7)
    if not group:
        guesses = [command for command in COMMANDS if command.endswith(f" {word}")] or guesses
    if guesses:
        choices = " or ".join(f"'{program} {guess}'" for guess in guesses)
        return f"there is no command '{word}': did you mean {choices}?"
    return f"there is no command '{word}': choose from {', '.join(_members(group))}"
