"""Runs many test files in one process, and prints how each fared. Its argument is a JSON file of {name: source}."""
import contextlib
import json
import os
import sys
import unittest
from pathlib import Path

from torch.testing._internal.common_utils import TestCase


def outcome(name: str, source: str) -> dict:
    code = compile(source, name, "exec")
    # Building these objects can start servers or download files.
    if name.startswith(("torch.distributed", "torch.hub")):
        return {"ran": 0, "problems": ["compiled only"]}
    scope = {"__name__": "scaffold"}
    try:
        exec(code, scope)
    except Exception as error:
        return {"ran": 0, "problems": [f"import: {error!r}"]}
    result = unittest.TestResult()
    for value in list(scope.values()):
        if isinstance(value, type) and issubclass(value, TestCase) and value is not TestCase:
            unittest.defaultTestLoader.loadTestsFromTestCase(value).run(result)
    reports = [report for _, report in result.failures + result.errors]
    problems = [next(line for line in report.splitlines()[1:] if line[:1].isalpha()) for report in reports]
    return {"ran": result.testsRun - len(result.skipped), "problems": problems}


if __name__ == "__main__":
    sources = Path(sys.argv[1])
    os.chdir(sources.parent)
    with contextlib.redirect_stdout(sys.stderr):
        outcomes = {name: outcome(name, source) for name, source in json.loads(sources.read_text()).items()}
    print(json.dumps(outcomes))
