"""An audit, from inside a dry run (see server/src/features/audit/io/audit.ts).

The process forks as soon as the test's file has imported PyTorch. It goes on as the dry run, with the APIs watched.
The fork waits for that to end, and then forks once for each mutant: each goes on from the same import.
"""

from __future__ import annotations

import atexit
import builtins
import functools
import importlib
import json
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from npukit_reporter import events, session
from npukit_reporter.plan import PLAN, is_test_file

if TYPE_CHECKING:
    from .tap import Fact
    from .watch import Watch

FOLDER = Path((PLAN.plugin or {})["argument"])
# Workers read these too.
TEST_VARIABLE, TRIAL_VARIABLE = "NPUKIT_AUDIT_TEST", "NPUKIT_AUDIT_TRIAL"


def name_in(event: dict[str, Any]) -> str:
    return ".".join(filter(None, (event["className"], event["name"])))


class Audit:
    def __init__(self) -> None:
        self.is_worker = events.OWNER_VARIABLE in os.environ
        request = json.loads((FOLDER / "request.json").read_text(encoding="utf-8"))
        self.names: list[str] = request["names"]
        self.wants_every_killer: bool = request["everyKiller"]
        self.wants_calls_only: bool = request["callsOnly"]
        self.watches: dict[str, Watch] = {}
        # Why an API cannot be watched.
        self.obstacles: dict[str, str] = {}
        self.statuses: dict[str, str] = {}
        self.test = os.environ.get(TEST_VARIABLE, "")
        self.is_test_file = functools.cache(is_test_file)
        self.noted: set[tuple[str, Fact]] = set()
        # Opened now, since a test may mock `open` and pytest captures the output.
        self.journal = os.open(FOLDER / "facts", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.output = os.dup(2)
        self.real_import, self.real_send = builtins.__import__, events.send
        self.has_begun = False

    def imported(self, name: str, globals: Any = None, *args: Any, **kwargs: Any) -> Any:
        """Not before the file's own import of PyTorch, ahead of which it may set variables."""
        module = self.real_import(name, globals, *args, **kwargs)
        if globals and "torch" in sys.modules and not self.has_begun:
            is_main = self.is_worker and globals.get("__name__") == "__main__"
            if is_main or self.is_test_file(globals.get("__file__") or ""):
                self.begin()
        return module

    def heard(self, kind: str, **fields: Any) -> None:
        if kind == "start" and not self.has_begun:
            self.begin()
        if kind in ("start", "result"):
            name = name_in(fields)
            self.test = os.environ[TEST_VARIABLE] = name if kind == "start" else ""
            if kind == "result":
                self.statuses[name] = fields["status"]
        self.real_send(kind, **fields)

    def note(self, name: str, fact: Fact) -> None:
        if (name, fact) not in self.noted:
            self.noted.add((name, fact))
            os.write(self.journal, f"{json.dumps([name, *fact])}\n".encode())

    def watch(self, name: str) -> None:
        from npukit_standin.gaps import Gap

        from ..names import find
        from .tap import Stage
        from .watch import Watch

        api = find(name)
        if api is None or api.kind == "module":
            self.obstacles[name] = "module" if api else "missing"
        elif isinstance(api.value, Gap) or isinstance(api.parent, Gap):
            self.obstacles[name] = "not-modelled"
        else:
            stage = Stage(self.is_test_file, functools.partial(self.note, name), lambda: self.test)
            self.watches[name] = Watch(api, stage)

    def begin(self) -> None:
        self.has_begun = True
        if builtins.__import__ == self.imported:
            vars(builtins)["__import__"] = self.real_import
        importlib.import_module("torch")
        for name in self.names:
            try:
                self.watch(name)
            except Exception:
                self.obstacles[name] = "unwatchable"
        if TRIAL_VARIABLE in os.environ:
            self.become(os.environ[TRIAL_VARIABLE])
        if not self.is_worker:
            self.fork()

    def become(self, trial: str) -> None:
        from .mutants import Mutant

        os.environ[TRIAL_VARIABLE] = trial
        name, mutant = json.loads(trial)
        for each, watch in self.watches.items():
            watch.become(Mutant(*mutant) if mutant and each == name else None)

    def fork(self) -> None:
        from .trials import Trials

        known, pid, started = set(sys.modules), os.getpid(), time.monotonic()
        reader, writer = os.pipe()
        sys.stdout.flush()
        child = os.fork()
        if child == 0:
            os.close(writer)
            with open(reader, encoding="utf-8") as pipe:
                message = pipe.readline()
            if not message:
                os._exit(0)
            return Trials(self, FOLDER, **json.loads(message)).run()
        os.close(reader)

        def hand_over() -> None:
            if os.getpid() == pid:
                modules = [name for name in sys.modules if name not in known]
                with open(writer, "w", encoding="utf-8") as pipe:
                    told = {"statuses": self.statuses, "modules": modules, "seconds": time.monotonic() - started}
                    print(json.dumps(told), file=pipe)
                os.waitpid(child, 0)

        atexit.register(hand_over)


def start() -> None:
    if events.OWNER_VARIABLE in os.environ or session.is_subject():
        audit = Audit()
        vars(builtins)["__import__"] = audit.imported
        vars(events)["send"] = audit.heard
