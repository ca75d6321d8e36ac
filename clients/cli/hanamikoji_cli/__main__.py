"""Lets `python -m hanamikoji_cli` stand in for `hanamikoji`."""

import sys

from hanamikoji_cli import main

if __name__ == "__main__":
    sys.exit(main())
