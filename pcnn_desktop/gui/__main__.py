"""`python -m pcnn_desktop.gui` opens the window."""

import sys

from pcnn_desktop.gui.launch import main

if __name__ == "__main__":
    sys.exit(main())
