"""The module that componentize-py imports. All that is in memory afterwards becomes the pack."""

import sys

# Else the build would leave __pycache__ among the sources.
sys.dont_write_bytecode = True

from toolcrib._runtime.snapshot import prepare  # noqa: E402

Tool = prepare()
