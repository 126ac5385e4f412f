"""What npukit asks of this run. It comes in files, so a test that prints its environment shows no token."""

from __future__ import annotations

import json
import os
from typing import NamedTuple

FOLDER = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


class Plan(NamedTuple):
    # Starts each line of an event.
    token: str
    # The test file, as this host sees it.
    file: str
    # How many folders lie between it and the project's root.
    depth: int
    # The names of the file's test methods.
    methods: list[str]
    # Globs over `module.Class.test`. A test runs if its name matches one of `select`, or there is none,
    # and if the name of the method that it was generated from matches none of `reject`.
    select: list[str]
    reject: list[str]
    # For a dry run, the folder that holds npukit_standin.
    standin: str | None = None
    # Whether the file and its imports were sent to a temporary folder.
    is_sent: bool = False
    # The folder that holds debugpy, and the port on this machine where the editor's debug adapter waits.
    debug: tuple[str, int] | None = None
    # A script of npukit's to run as each Python starts, and its argument.
    plugin: dict[str, str] | None = None
    # The text that runs in place of the test file's.
    substitute: bytes | None = None


def _read(name: str) -> bytes | None:
    if not os.path.exists(os.path.join(FOLDER, name)):
        return None
    with open(os.path.join(FOLDER, name), "rb") as file:
        return file.read()


PLAN = Plan(
    **json.loads(_read("plan.json") or ""), file=os.fsdecode(_read("file") or ""), substitute=_read("substitute")
)


def is_test_file(path: str) -> bool:
    return os.path.basename(path) == os.path.basename(PLAN.file) and os.path.realpath(path) == os.path.realpath(
        PLAN.file
    )
