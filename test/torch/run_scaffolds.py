"""Runs many test files, each whole and with its API broken, and prints how they fared.

Its argument is a JSON file of {API's name: source}.
"""
import contextlib
import functools
import json
import sys
from pathlib import Path

import npukit_standin

sys.path.insert(0, str(Path(__file__).parents[2] / "python"))
npukit_standin.install()

from probe.names import find  # noqa: E402
from probe.sandbox import isolated  # noqa: E402
from probe.verify import catches, does_nothing, failures, same_answer  # noqa: E402


def outcome(name, source):
    compile(source, name, "exec")
    if 'self.fail("TODO' in source:
        return {"problems": ["blank"], "catches": []}
    failed = isolated(lambda: failures(source), 60)
    broken = [functools.partial(catches, source, find(name), each) for each in (does_nothing, same_answer)]
    return {
        "problems": ["crashed"] if failed is None else [f"{test}: {why[-600:]}" for test, why in failed.items()],
        "catches": [isolated(each, 60) for each in broken] if failed == {} else [],
    }


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        outcomes = {name: outcome(name, source) for name, source in json.loads(Path(sys.argv[1]).read_text()).items()}
    print(json.dumps(outcomes))
