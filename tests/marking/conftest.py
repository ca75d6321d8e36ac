import os
import shutil

import pytest


@pytest.fixture(scope="session")
def bubblewrap():
    """`.ci/run` sets CI, so that there these tests fail without it, and are never skipped."""
    if not (shutil.which("bwrap") or os.environ.get("CI")):
        pytest.skip("needs bwrap: install the package bubblewrap")
