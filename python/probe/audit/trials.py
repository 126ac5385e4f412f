"""Runs the test's file once for each mutant, each time in a fork that returns into the file's import."""

from __future__ import annotations

import contextlib
import gc
import glob
import importlib
import json
import os
import signal
import tempfile
import time
import traceback
from multiprocessing.context import ForkProcess, SpawnProcess
from pathlib import Path
from typing import Any

from npukit_reporter import events
from npukit_reporter.plan import PLAN
from npukit_reporter.session import Session

from ..sandbox import LIBRARIES
from .findings import described, line_for, mutants_of, summary
from .mutants import Mutant
from .session import Audit, name_in
from .tap import Fact

# An ApiAudit (see server/src/features/audit/audit.ts) of an API that could not be watched.
NOTHING = {
    **dict.fromkeys(("tests", "uncounted", "parametersNeverGiven", "dtypesTried", "mutants"), ()),
    **{"lines": None, "branches": None, "isValue": False},
}


class InFork(BaseException):
    """Leaves the loop over the mutants, so that the fork goes on with the test's file."""


class Trials:
    def __init__(
        self, audit: Audit, folder: Path, statuses: dict[str, str], modules: list[str], seconds: float
    ) -> None:
        self.audit, self.folder, self.statuses, self.modules = audit, folder, statuses, modules
        self.passed = [name for name, status in statuses.items() if status == "passed"]
        rows = [json.loads(line) for line in dict.fromkeys((folder / "facts").read_text().splitlines())]
        self.all_facts = {name: [Fact(*row[1:]) for row in rows if row[0] == name] for name in audit.watches}
        counted = {"", *self.passed} if self.passed else set()
        self.facts = {name: [each for each in facts if each.test in counted] for name, facts in self.all_facts.items()}
        self.mutants = {
            name: [] if audit.wants_calls_only else mutants_of(watch, self.facts[name])
            for name, watch in audit.watches.items()
        }
        self.done = 0
        # A fork takes no longer than the dry run did, unless it hangs.
        self.patience = 10 + 3 * seconds

    def run(self) -> None:
        """Returns only in a fork that is to run the file."""
        try:
            for watch in self.audit.watches.values():
                watch.become(None)
            self.silence()
            # A few files fail if modules are imported ahead or workers are forked. They get a second try without.
            child = os.fork()
            if child == 0:
                self.preload()
                self.answer(must_be_stable=True)
            else:
                os.waitpid(child, 0)
                if not (self.folder / "answer.json").exists():
                    self.answer(must_be_stable=False)
        except InFork:
            return
        except BaseException:
            os.write(self.audit.output, traceback.format_exc().encode())
        os._exit(0)

    def silence(self) -> None:
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, 1)
        os.dup2(nowhere, 2)
        # A test that is ended cleans nothing up.
        tempfile.tempdir = os.environ["TMPDIR"] = tempfile.mkdtemp(dir=self.folder)

    def preload(self) -> None:
        transfer = "torch_npu.contrib.transfer_to_npu"
        for name in self.modules if any(self.mutants.values()) else ():
            if name.partition(".")[0] in LIBRARIES or name == transfer:
                with contextlib.suppress(Exception):
                    importlib.import_module(name)
        # A worker that is forked need not import PyTorch again.
        setattr(SpawnProcess, "_Popen", vars(ForkProcess)["_Popen"])  # noqa: B010
        gc.freeze()

    def answer(self, must_be_stable: bool) -> None:
        answers = []
        for name in self.audit.names:
            answers.append({**NOTHING, "api": name, "obstacle": self.audit.obstacles.get(name)})
            if name in self.audit.watches:
                answers[-1].update(self.audited(name))
            if must_be_stable and answers[-1]["obstacle"] == "unstable":
                return
        (self.folder / "answer.json").write_text(json.dumps(answers), encoding="utf-8")

    def audited(self, name: str) -> dict[str, Any]:
        watch, facts, mutants = self.audit.watches[name], self.facts[name], self.mutants[name]
        callers = {each.test for each in facts}
        tests = self.passed if "" in callers or watch.is_value else [each for each in self.passed if each in callers]
        uncounted = sorted({each.test for each in self.all_facts[name]} - callers - {""})
        found = {**summary(watch, facts), "uncounted": uncounted, "isValue": watch.is_value}
        if not mutants and any(each.kind == "compiled" for each in facts):
            return {**found, "obstacle": "unwatchable"}
        if not mutants or not tests:
            return {**found, "obstacle": "no-passing-test" if uncounted and not facts else None}
        # A mutant is caught only if the same tests pass without it, both before and after.
        started = time.monotonic()
        if self.first_failure(name, None, tests, self.patience)[0] is not None:
            tests, started = self.passed, time.monotonic()
            if self.first_failure(name, None, tests, self.patience)[0] is not None:
                return {**found, "obstacle": "unstable"}
        seconds = 5 + 3 * (time.monotonic() - started)
        tried = []
        for mutant in mutants:
            total = sum(map(len, self.mutants.values()))
            os.write(self.audit.output, f"\n{self.folder.name} {self.done} {total}\n".encode())
            killers = self.killers(name, mutant, tests, seconds)
            tried.append({**described(watch, mutant), "killedBy": killers, "testLine": line_for(mutant, facts)})
            self.done += 1
        if self.first_failure(name, None, tests, seconds)[0] is not None:
            return {**found, "obstacle": "unstable"}
        return {**found, "mutants": tried}

    def killers(self, name: str, mutant: Mutant, tests: list[str], seconds: float) -> list[str]:
        killer, waiting = self.first_failure(name, mutant, tests, seconds)
        if killer is None:
            return []
        goes_on = self.audit.wants_every_killer and waiting
        return [killer, *(self.killers(name, mutant, waiting, seconds) if goes_on else ())]

    def first_failure(
        self, name: str, mutant: Mutant | None, tests: list[str], seconds: float
    ) -> tuple[str | None, list[str]]:
        """The first of the tests that fails, crashes or runs out of time, and those that are left."""
        log = self.folder / "passed"
        log.write_text("")
        child = os.fork()
        if child == 0:
            os.setpgid(0, 0)
            self.audit.become(json.dumps([name, mutant]))
            self.run_only(tests, os.open(log, os.O_WRONLY | os.O_APPEND))
            raise InFork
        deadline = time.monotonic() + seconds
        while not (ended := os.waitpid(child, os.WNOHANG)[0]) and time.monotonic() < deadline:
            time.sleep(0.002)
        # Its workers too.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(child, signal.SIGKILL)
        if not ended:
            os.waitpid(child, 0)
        passed = {json.loads(line) for line in log.read_text().splitlines()}
        left = [each for each in tests if each not in passed]
        return next(iter(left), None), left[1:]

    def run_only(self, tests: list[str], log: int) -> None:
        """In the fork: it ends with the first of these tests that fails, or else with the last."""
        waiting = set(tests)
        if tests != list(self.statuses):
            # The reporter matches a parametrized test of pytest without its brackets.
            PLAN.select[:] = [f"*.{glob.escape(each.partition('[')[0])}" for each in tests]
        if Session.current:
            Session.current.pid = os.getpid()
            os.environ[events.OWNER_VARIABLE] = str(os.getpid())

        def heard(kind: str, **fields: Any) -> None:
            if kind != "result" or (name := name_in(fields)) not in waiting:
                return
            if fields["status"] not in ("passed", "skipped"):
                os._exit(1)
            os.write(log, f"{json.dumps(name)}\n".encode())
            waiting.remove(name)
            if not waiting:
                os._exit(0)

        self.audit.real_send = heard
