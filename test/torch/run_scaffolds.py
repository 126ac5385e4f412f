"""Runs many test files, each whole and with each mutant of its API, and prints how they fared.

Its argument is a JSON file of {API's name: source}. With --no-mutants after it, or a name that is no API's, they only run.
"""
import contextlib
import json
import sys
from pathlib import Path

import npukit_standin

sys.path.insert(0, str(Path(__file__).parents[2] / "python"))
npukit_standin.install()

from probe.audit.findings import mutants_of  # noqa: E402
from probe.bench import Bench, failures  # noqa: E402
from probe.generate import called  # noqa: E402
from probe.names import find  # noqa: E402
from probe.sandbox import isolated  # noqa: E402


def survivors(api, source):
    bench = Bench(called(api))

    def run(mutant):
        if mutant:
            bench.watch.become(mutant)
        return failures(source), bench.take()

    mutants = mutants_of(bench.watch, isolated(lambda: run(None), 60)[1])
    return [each.kind for each in mutants if (isolated(lambda: run(each), 10) or [True])[0] == {}]


def outcome(name, source):
    compile(source, name, "exec")
    api = find(name)
    if 'self.fail("TODO' in source or (api is None and name.startswith("torch")):
        return {"problems": ["blank" if api else "missing"], "survivors": []}
    failed = isolated(lambda: failures(source), 60)
    audits = failed == {} and api and "--no-mutants" not in sys.argv
    return {
        "problems": ["crashed"] if failed is None else [f"{test}: {why[-600:]}" for test, why in failed.items()],
        "survivors": isolated(lambda: survivors(api, source), 300, is_guarded=False) if audits else [],
    }


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        outcomes = {name: outcome(name, source) for name, source in json.loads(Path(sys.argv[1]).read_text()).items()}
    print(json.dumps(outcomes))
