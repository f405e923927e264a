#!/usr/bin/env python
"""The same program as `datta`."""

import sys

from datta.cli import main

if __name__ == "__main__":
    sys.exit(main())
