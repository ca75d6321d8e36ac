"""`hanamikoji admin backup` and `admin copy-database`."""

from pathlib import Path

from hanamikoji.private_files import replacing_privately
from hanamikoji.v1.admin_pb2 import BackupRequest
from hanamikoji_cli.commands.options import JsonFlag, ServerOption
from hanamikoji_cli.errors import Failure
from hanamikoji_cli.remote.tokens import admin_remote
from hanamikoji_cli.terminal.grid import Grid
from hanamikoji_cli.terminal.output import confirm, print_result, progress


def backup(file: Path, /, *, json: JsonFlag = False, server: ServerOption = None) -> None:
    """Save a consistent copy of the server's SQLite database, while it runs.

    Parameters
    ----------
    file
        Where to save it. An earlier backup there is replaced only once the new one is whole.
    """
    _check_destination(file)
    size = 0
    with (
        admin_remote(server) as remote,
        progress("Bytes saved") as update,
        replacing_privately(file) as copy,
    ):
        for response in remote.admin.Backup(BackupRequest()):
            size += copy.write(response.chunk)
            update(size)
    confirm(json, {"file": str(file), "bytes": size}, f"Saved {size:,} bytes to {file}.")


def copy_database(data_dir: Path, postgres_url: str, /, *, json: JsonFlag = False) -> None:
    """Copy a whole arena from SQLite into an empty PostgreSQL database. Stop its server first.

    Parameters
    ----------
    data_dir
        The folder that `serve --data` used.
    postgres_url
        Such as postgresql://user@host/arena.
    """
    from hanamikoji.errors import StartupError
    from hanamikoji.store.copying import copy_arena

    try:
        with progress("Copying"):
            rows = copy_arena(data_dir, postgres_url)
    except StartupError as error:
        raise Failure(str(error)) from None
    table = Grid("Table", ">Rows copied")
    for name, count in rows.items():
        table.add_row(name, f"{count:,}")
    print_result(json, {"rows": rows}, lambda: table)


def _check_destination(file: Path) -> None:
    if file.exists() and not file.is_file():
        raise Failure(f"{file} is not a plain file: give a file's name, such as backup.sqlite")
    if not file.parent.is_dir():
        raise Failure(f"the folder {file.parent} does not exist: create it first")
    # Replacing the live database, by mistake, would lose every later result.
    if file.with_name(f"{file.name}-wal").exists():
        raise Failure(f"{file} is a database that is in use: give another name")
