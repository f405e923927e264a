import sys

from datta.cli import main

sys.exit(main())
