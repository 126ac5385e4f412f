"""Python imports this as it starts, so a test file is reported on while it runs exactly as `python FILE`."""

import importlib.machinery
import importlib.util
import os
import sys

import npukit_reporter

npukit_reporter.start()

# This file hides the installation's own.
_others = [each for each in sys.path if os.path.realpath(each) != os.path.dirname(os.path.realpath(__file__))]
_hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", _others)
if _hidden and _hidden.loader:
    sys.modules["sitecustomize"] = importlib.util.module_from_spec(_hidden)
    _hidden.loader.exec_module(sys.modules["sitecustomize"])
