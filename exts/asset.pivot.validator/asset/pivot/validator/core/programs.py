"""Starting other programs."""

import subprocess

NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)  # on Windows each would otherwise open a console
