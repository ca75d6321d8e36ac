"""Where release 1.0 had the command line. Its scripts import `main` from here, or run this."""

import sys

from hanamikoji_cli import main

__all__ = ["main"]

if __name__ == "__main__":
    sys.exit(main())
