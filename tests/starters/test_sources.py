import subprocess
from pathlib import Path

import pytest

from hanamikoji_cli.commands.new import STARTERS

CHECKOUT = Path(__file__).parents[2]


def contents(folder):
    return {path.name: path.read_text("utf-8") for path in folder.iterdir()}


def test_the_generated_go_code_is_current(tmp_path):
    subprocess.run(["make", "-s", "generate-go", f"GO_OUT={tmp_path}"], cwd=CHECKOUT, check=True)
    is_current = contents(tmp_path / "hanamikoji/v1") == contents(
        CHECKOUT / "clients/go/hanamikoji/v1"
    )
    assert is_current, "The Go starter's generated code is out of date: run 'make generate'."


@pytest.mark.parametrize(
    ("language", "lock_file"),
    [("go", "go.sum"), ("typescript", "package-lock.json"), ("rust", "Cargo.lock")],
)
def test_building_keeps_the_locked_versions(language, lock_file, project):
    def versions(folder):
        lines = (folder / lock_file).read_text("utf-8").splitlines()
        return [line for line in lines if '"resolved"' not in line]

    assert versions(project(language)) == versions(CHECKOUT / STARTERS[language].folder)
