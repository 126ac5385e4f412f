"""An exception, as npukit shows it."""

from __future__ import annotations

import re
import traceback
from types import TracebackType

from .plan import FOLDER, is_test_file

LIMIT = 50_000
RUNNER_FRAME = re.compile(r"/(unittest|_pytest|pluggy)/|^<frozen (importlib|runpy)")
# A pool, a DataLoader and PyTorch's threaded ranks pass a worker's exception on as text: its frames, then its message.
RELAYED = re.compile(r"Traceback \(most recent call last\):\n((?: .*\n)+)(.+(?:\n.+)*)")
FRAME = re.compile(r'^ +File "(.*)", line (\d+)', re.MULTILINE)


def clipped(text: str) -> str:
    return text if len(text) <= LIMIT else f"{text[: LIMIT // 2]}\n…\n{text[-LIMIT // 2 :]}"


def message_of(error: BaseException) -> str:
    lines = traceback.format_exception_only(type(error), error)
    # A syntax error starts with its place.
    own = "".join(lines[-1:] if isinstance(error, SyntaxError) else lines)
    own = own.partition("\nTo execute this test, run the following")[0].strip()
    members = getattr(error, "exceptions", None)
    if not isinstance(members, tuple):
        return own
    return f"{own}: {'; '.join(message_of(each) for each in members if isinstance(each, BaseException))}"


def chain_of(error: BaseException) -> list[BaseException]:
    """PyTorch wraps the real exception in a note about the sample input, and pytest in one about collecting."""
    chain = [error]
    while chain[-1].__cause__ is not None and chain[-1].__cause__ not in chain:
        chain.append(chain[-1].__cause__)
    return chain


def describe(error: BaseException, trace: TracebackType | None) -> dict[str, object]:
    chain = chain_of(error)
    traces = [trace, *(each.__traceback__ for each in chain[1:])]
    frames = [(frame.f_code.co_filename, line) for each in traces for frame, line in traceback.walk_tb(each)]
    if isinstance(chain[-1], SyntaxError) and chain[-1].filename and chain[-1].lineno:
        frames.append((chain[-1].filename, chain[-1].lineno))
    shown = traceback.TracebackException(type(error), error, trace)
    shown.stack[:] = [
        each for each in shown.stack if not (RUNNER_FRAME.search(each.filename) or each.filename.startswith(FOLDER))
    ]
    message, lines = message_of(chain[-1]), [line for file, line in frames if line and is_test_file(file)]
    relayed = None if isinstance(chain[-1], AssertionError) else RELAYED.search(message)
    inner = [int(line) for file, line in FRAME.findall(relayed[1]) if is_test_file(file)] if relayed else []
    return {
        "message": clipped(relayed[2].strip('"\n') if relayed and inner else message),
        "traceback": clipped("".join(shown.format()).rstrip()),
        "lines": inner or lines,
    }


def plain(message: str) -> dict[str, object]:
    return {"message": clipped(message), "traceback": clipped(message), "lines": []}
