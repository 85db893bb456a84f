"""`python -m downbow.daemon` is how an installed service starts the command line."""

import runpy

runpy.run_module("downbow.cli", run_name="__main__")
