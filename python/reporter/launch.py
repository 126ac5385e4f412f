"""`python launch.py script|pytest FILE [ARGUMENT...]`, for what `python FILE` cannot do.

That is pytest, a debugger, and a text in the file's place. It takes a file first, like any test, so that wrappers
pass it on.
"""

from __future__ import annotations

import importlib.util
import os
import pathlib
import sys
import types


def wait_for_debugger(library: str, port: int) -> None:
    """The test calls the adapter, and not the other way round: anyone on the host could attach to one that listens."""
    os.environ["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"
    sys.path.append(library)
    debugpy = importlib.import_module("debugpy")
    debugpy.configure(subProcess=False)
    debugpy.connect(("127.0.0.1", port))
    debugpy.wait_for_client()


if __name__ == "__main__":
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path.append(here)
    import npukit_reporter
    from npukit_reporter import events
    from npukit_reporter.plan import PLAN

    runner, file, *arguments = sys.argv[1:]
    sys.argv[:] = [file, *arguments]
    npukit_reporter.start()
    if os.path.realpath(sys.path[0]) == os.path.realpath(here):
        del sys.path[0]

    if PLAN.debug:
        wait_for_debugger(*PLAN.debug)

    if runner == "pytest":
        if importlib.util.find_spec("pytest") is None:
            events.send("no-pytest")
            sys.exit(1)
        import pytest

        # As `python -m pytest` does.
        sys.path.insert(0, os.getcwd())
        sys.exit(pytest.main([os.path.abspath(file), "--color=no", "-o", f"cache_dir={here}/cache", *arguments]))

    path = os.path.abspath(file)
    sys.path.insert(0, os.path.dirname(path))
    # Unlike runpy, this leaves the module in place for atexit functions and threads.
    launcher, main = sys.modules["__main__"], types.ModuleType("__main__")
    main.__file__ = path
    # multiprocessing, which the reporter has imported, knows the main module by a second name.
    sys.modules["__main__"] = sys.modules["__mp_main__"] = main
    exec(compile(pathlib.Path(path).read_bytes(), path, "exec", dont_inherit=True), vars(main))
