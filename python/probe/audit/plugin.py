"""The reporter runs this as it starts, in the test's Python and in its workers."""

import importlib
import importlib.util
import os
import sys

_package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
# Under a name that no project's module has, and with nothing added to the test's sys.path.
_spec = importlib.util.spec_from_file_location("npukit_probe", os.path.join(_package, "__init__.py"))
if _spec:
    sys.modules[_spec.name] = importlib.util.module_from_spec(_spec)
    importlib.import_module("npukit_probe.audit.session").start()
