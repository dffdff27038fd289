"""`python -m pcnn_desktop.cli` is the `pcnn` command."""

import sys

from pcnn_desktop.cli import main

sys.exit(main())
