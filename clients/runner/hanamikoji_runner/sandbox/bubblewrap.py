"""Running a command under bubblewrap. docs/marking.md says what that protects."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from hanamikoji_runner.errors import RunnerError
from hanamikoji_runner.sandbox.limits import Limits, can_measure
from hanamikoji_runner.sandbox.visible_files import HOME, VisibleFiles

OWN_FOLDER = Path("/submission")
"""Where a submission sees its own files."""

_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent"),
    *("--cap-drop", "ALL", "--hostname", "sandbox"),
)
_UNCONFINED = "if you trust every submission with all your files, add --unconfined"


class Sandbox(NamedTuple):
    visible: VisibleFiles
    own_folder: Path
    """Outside the sandbox. Inside, it is OWN_FOLDER."""
    is_writable: bool = False

    def command(self, command: Sequence[str], folder: Path | None, limits: Limits) -> list[str]:
        scratch = "--size", limits.file_size, "--tmpfs"
        words: list[object] = [shutil.which("bwrap"), *_ISOLATION]
        words += ["--proc", "/proc", "--dev", "/dev", *scratch, "/dev/shm", *scratch, HOME]
        for inside, outside in self.visible.shown.items():
            words += ["--ro-bind", outside, inside]
        for inside, outside in self.visible.hidden.items():
            words += ["--tmpfs"] if outside.is_dir() else ["--ro-bind", os.devnull]
            words += [inside, "--remount-ro", inside]
        words += ["--bind" if self.is_writable else "--ro-bind", self.own_folder, OWN_FOLDER]
        words += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", folder or OWN_FOLDER]
        # `ConfinedProcess` stops it at the limit on threads. This one only slows a sudden burst.
        words += ["--", "prlimit", f"--nproc={2 * limits.threads}", f"--fsize={limits.file_size}"]
        return [*map(str, words), "--core=0", "--", *command]

    def environment(self, limits: Limits) -> dict[str, str]:
        """Nothing of ours is passed on, since it may hold tokens."""
        return self.visible.variables | {
            "HOME": str(HOME),
            "USER": "bot",
            "LANG": "C.UTF-8",
            "PYTHONHASHSEED": "0",  # Or the order of a set would change from run to run.
            # A bot has one core, and these would size themselves for the whole machine.
            "OMP_NUM_THREADS": "1",
            "JAVA_TOOL_OPTIONS": f"-XX:MaxRAM={limits.memory} -XX:MaxRAMPercentage=50 "
            f"-Duser.home={HOME}",
            # Builds use what is shared, and do not wait for a network.
            "GOPROXY": "off",
            "CARGO_NET_OFFLINE": "true",
            "npm_config_offline": "true",
        }

    def outside(self, folder: Path) -> Path:
        """Where a folder within OWN_FOLDER really is."""
        return self.own_folder / folder.relative_to(OWN_FOLDER)


def check_bubblewrap(visible: VisibleFiles, scratch: Path) -> None:
    """Raises RunnerError unless a sandbox can start a Python bot here."""
    if sys.platform != "linux":
        raise RunnerError(
            "submissions are confined by bubblewrap, which needs Linux: use a Linux machine, or "
            f"WSL 2 on Windows; or, {_UNCONFINED}"
        )
    if not (bwrap := shutil.which("bwrap")):
        raise RunnerError(
            "submissions are confined by bubblewrap, which is not installed: run "
            f"'sudo apt install bubblewrap' or 'sudo dnf install bubblewrap'; or, {_UNCONFINED}"
        )
    if not can_measure():
        raise RunnerError(f"this kernel does not list a process's children in /proc: {_UNCONFINED}")
    sandbox, limits = Sandbox(visible, scratch), Limits(memory=0)
    tried = subprocess.run(
        sandbox.command([sys.executable, "-c", "import hanamikoji_client"], None, limits),
        env=sandbox.environment(limits),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if tried.returncode:
        said = tried.stderr.strip().rpartition("\n")[2]
        raise RunnerError(
            f"bubblewrap cannot make a sandbox here ({said}): it must be version 0.8 or later, and "
            "be allowed user namespaces, which Docker and AppArmor may deny. On Ubuntu 24.04 and "
            f"later, allow them with: {_allow_in_apparmor(bwrap)} ; or, {_UNCONFINED}"
        )


def _allow_in_apparmor(bwrap: str) -> str:
    """A shell command that installs a profile for this one program."""
    program, file = Path(bwrap).resolve(), "/etc/apparmor.d/bwrap"
    profile = f'abi <abi/4.0>, profile bwrap "{program}" flags=(unconfined) {{ userns, }}'
    return f"echo {shlex.quote(profile)} | sudo tee {file} && sudo apparmor_parser -r {file}"
