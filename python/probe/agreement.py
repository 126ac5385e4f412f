"""Cuts tests that were recorded from one PyTorch down to what this one agrees with."""

from __future__ import annotations

import re
from dataclasses import replace

from .bench import failures, first_failure, source_of
from .cases import Case


def loosened(test: Case, line: int | None, message: str) -> Case | None:
    """With one expectation less, if it is an expectation that failed and others are left."""
    text = test.body.split("\n")[line] if line is not None else ""
    worded = re.search(r'assertRaisesRegex\(([\w.«»:]+), r?".*?"\)', text)
    if line is not None and worded and " does not match " in message:
        return test.with_line(line, text.replace(worded[0], f"assertRaises({worded[1]})"))
    if line is not None and text.lstrip().startswith("self.assert") and test.body.count("self.assert") > 1:
        return test.with_line(line)
    return None


def agreed_part(test: Case) -> Case | None:
    if test.dtypes:
        dtypes = tuple(each for each in test.dtypes if not first_failure([replace(test, dtypes=(each,))]))
        return replace(test, dtypes=dtypes) if dtypes else None
    failure = first_failure([test])
    looser = failure and loosened(test, failure.line, failure.message)
    return (looser and agreed_part(looser)) if failure else test


def failing(tests: list[Case]) -> set[str]:
    try:
        return set(failures(source_of(tests)))
    except Exception:
        return {each.name for each in tests}
