"""Lets `python -m hanamikoji_client.cli` stand in for `hanamikoji`."""

import sys

from hanamikoji_client.cli import main

if __name__ == "__main__":
    sys.exit(main())
