"""`make soak` runs the long forms of some tests."""

import os

IS_SOAK = os.environ.get("SOAK") == "1"
