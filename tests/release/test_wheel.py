"""The built wheel is whole, and works away from the checkout."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_wheel_carries_all_that_new_check_and_the_pages_need(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        wheel.extractall(tmp_path / "installed")
        assert {
            "hanamikoji/py.typed",
            "hanamikoji/store/migrations/env.py",
            "hanamikoji_client/learning/expert.npz",
            "hanamikoji_client/py.typed",
            "hanamikoji_client/proto/hanamikoji/v1/play.proto",
            "hanamikoji_client/starters/cpp/CMakeLists.txt",
            "hanamikoji_client/starters/go/.gitignore",
            "hanamikoji_client/starters/go/bot.toml",
            "hanamikoji_client/starters/go/go.mod",
            "hanamikoji_client/starters/java/pom.xml",
            "hanamikoji_client/starters/rust/Cargo.toml",
            "hanamikoji_client/starters/typescript/package.json",
        } <= set(wheel.namelist())

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
        command = [sys.executable, *arguments]
        ran = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert ran.returncode == 0, ran.stderr
        return ran.stdout

    assert "installed" in python("-c", "import hanamikoji_client as c; print(c.__file__)")
    assert python("-m", "hanamikoji_client.cli", "--version").startswith("hanamikoji ")
    python("-m", "hanamikoji_cli", "new", "python", "mybot")
    python("-m", "hanamikoji_cli", "run", "random", "greedy", "--games", "2", "--out", "out")
    assert "Standings" in (tmp_path / "out/report/index.html").read_text()
    assert '"passed": true' in python("-m", "hanamikoji_cli", "check", "mybot/bot.py", "--json")
