"""Keeps a case only if it runs a new branch or kills a new mutant, and finds what those that are kept let through."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field, replace
from typing import Any

from .audit.findings import coverage, described, mutants_of, site_of
from .audit.mutants import Mutant
from .audit.tap import Fact
from .bench import Bench
from .cases import SPARE, Case
from .kernel_errors import without_cpu_wording
from .names import Api
from .tidying import tidied

Key = tuple[str, ...]
# What a case shows if it kills a mutant of this kind.
SHOWS = {
    "one-answer": "gives_another_answer",
    "does-nothing": "has_an_effect",
    "returns-input": "changes_its_input",
    "result-on-cpu": "stays_on_the_npu",
    "other-dtype": "keeps_the_dtype",
}


@dataclass
class Selection:
    # With their spare assertions, which a later selection may still need.
    cases: list[Case]
    # As they are to be written.
    tests: list[Case]
    # MutantIds, and the branches that no test takes (see server/src/facts/recordings.ts).
    survivors: list[dict[str, Any]] = field(default_factory=list)
    unreached: list[dict[str, Any]] = field(default_factory=list)
    # How many lines ran, and how many there are.
    lines: tuple[int, int] = (0, 0)
    killed: int = 0
    # Whether some call is not refused.
    returns: bool = True

    @property
    def is_complete(self) -> bool:
        return bool(self.tests) and not self.survivors and self.lines[0] == self.lines[1]


class Contaminated(Exception):
    """A mutant has left the process in a state in which the right API fails."""


def path_of(facts: list[Fact]) -> set[Key]:
    return {(each.member, each.kind, each.detail) for each in facts if each.kind in ("ran", "branch")}


def uses_npu(test: Case) -> bool:
    return any("device_type" in code for code in (test.body, *test.helpers))


def is_on_cpu(facts: list[Fact]) -> bool:
    places = {each.place for each in facts if each.kind == "returned"}
    return "cpu" in places and "npu" not in places


def words_of(source: str) -> str:
    source = re.sub(r"isinstance\((\w+), \(?(?:\w+\.)*(\w+).*?\)+", r"\1 is \2", source)
    # The last name of a path says most.
    source = re.sub(r"\b(\w+\.){2,}", "", source)
    signs = {"!=": "is not", "==": "is", "<=": "up to", ">=": "at least", "<": "below", ">": "above"}
    for sign, word in signs.items():
        source = source.replace(sign, f" {word} ")
    words = re.findall(r"[a-z]+", re.sub(r"\b(self|torch)\.", "", source).lower())
    return "_".join(words[:6])


def words_of_branch(condition: str, outcome: bool) -> str:
    """By its first clause, and with no double negative."""
    first = words_of(re.split(r" (?:and|or) ", condition)[0])
    plain, negations = re.subn(r"(?<![a-z])not_", "", first, count=1)
    return f"{'when' if outcome != bool(negations) else 'unless'}_{plain}"


def promoted(test: Case, index: int | None) -> Case:
    """The assertion that killed a mutant is spare no more."""
    return test if index is None else test.with_line(index, test.body.split("\n")[index].removesuffix(SPARE))


def asserting(test: Case) -> Case:
    spares = (at for at, line in enumerate(test.body.split("\n")) if line.endswith(SPARE))
    return test if "self.assert" in tidied(test).body else promoted(test, next(spares, None))


class Selector:
    def __init__(self, api: Api, forks: bool) -> None:
        self.bench = Bench(api, forks)
        self.kept: list[Case] = []
        self.facts: list[list[Fact]] = []
        # The index of the case that killed each mutant.
        self.killers: dict[Mutant, int] = {}

    def passing(self, test: Case) -> tuple[Case, list[Fact]] | None:
        """Less the spare assertions that do not hold."""
        for _ in range(6):
            failure, facts = self.bench.observe(test)
            if not failure:
                return test, facts
            if failure.line is None or not test.body.split("\n")[failure.line].endswith(SPARE):
                print(f"{test.name}: {failure.message}")
                break
            test = test.with_line(failure.line)
        return None

    def name_for(self, test: Case, path: set[Key], killed: list[Mutant]) -> str | None:
        """Its own, unless that is taken or says little. Then it is named for what it was kept for."""
        sites = {tap.member: tap.source.sites for tap in self.bench.watch.taps if tap.source}
        branches = [(member, *detail.split()) for member, kind, detail in path if kind == "branch"]
        # The last condition is the one that led to an error.
        branches.sort(key=lambda each: (each[0], int(each[1]), each[2]), reverse="assertRaises" in test.body)
        reasons = [
            words_of_branch(sites[member][int(index)].text, outcome == "True")
            for member, index, outcome in (branches if self.kept or "assertRaises" in test.body else ())
        ]
        for mutant in killed:
            site = site_of(self.bench.watch, mutant)
            subject = words_of(site.text if site else mutant.subject)
            reasons += [f"{'checks' if site else 'uses'}_{subject}"] * (bool(site) or mutant.kind == "ignores-argument")
        reasons = [f"raises_{each}" for each in reasons[: len(branches)]] if "assertRaises" in test.body else reasons
        varied = re.sub(r"^with_other_(\w+?)(_and_.*)?$", r"depends_on_\1", test.name)
        is_vague = varied != test.name or (
            test.name.startswith("raises_") and not re.search("_npu|_after_|_time", test.name)
        )
        names = [test.name, *reasons] if not is_vague else [*reasons[: len(branches)], varied, *reasons]
        names += [f"{varied}_{SHOWS.get(mutant.kind, 'result')}" for mutant in killed]
        names = [re.sub(r"(?<![a-z])([a-z]+_)\1", r"\1", f"{each}_").rstrip("_") for each in names]
        return next((each for each in names if all(each != other.name for other in self.kept)), None)

    def consider(self, test: Case, facts: list[Fact], is_choosy: bool) -> bool:
        """A choosy look refuses a case that gives an argument and does not show what it does."""
        watch, earlier = self.bench.watch, [each for facts in self.facts for each in facts]
        known = {each[:3] for each in mutants_of(watch, earlier)} if self.kept else set()
        own = {each[:3] for each in mutants_of(watch, facts)}
        tests, killed = [*self.kept, test], []
        for mutant in mutants_of(watch, earlier + facts):
            key, is_of_all = mutant[:3], mutant.kind == "one-answer"
            if mutant in self.killers or not (key in own or is_of_all):
                continue
            start = 0 if is_of_all else len(self.kept)
            failure = self.bench.failure(tests[start:], mutant)
            # Which answer is the first depends on the order in which the tests run.
            orders = (tests[at:] + tests[:at] for at in range(1, len(tests)) if is_of_all)
            if failure and all(self.bench.failure(each, mutant) for each in orders):
                tests[start + failure.test] = promoted(tests[start + failure.test], failure.line)
                killed.append(mutant)
            elif is_choosy and self.kept and key not in known and mutant.kind == "ignores-argument":
                return False
        path = path_of(facts) - path_of(earlier)
        is_on_npu = (
            uses_npu(test) and not test.is_searched and not any(map(uses_npu, self.kept)) and "Raises" not in test.body
        )
        name = self.name_for(test, path, killed)
        # The test of the dtypes is kept for them, and some APIs have no mutant.
        if name and (killed or path or test.dtypes or is_on_npu or (facts and not own and not self.kept)):
            tests[-1] = asserting(tests[-1])
            if "assert" not in tidied(tests[-1]).body + "".join(test.helpers):
                return True
            self.killers.update(dict.fromkeys(killed, len(self.kept)))
            self.kept, self.facts = [*tests[:-1], replace(tests[-1], name=name)], [*self.facts, facts]
        return True

    def drop_if_outdone(self, index: int) -> bool:
        """A later case may do all that an earlier one was kept for."""
        others = [at for at in range(len(self.kept)) if at != index]
        facts = [each for at in others for each in self.facts[at]]

        def marks(facts: list[Fact]) -> set[Key]:
            return path_of(facts) | {("returned",) for each in facts if each.kind == "returned"}

        if not self.kept[index].is_searched or not marks(self.facts[index]) <= marks(facts):
            return False
        tests, killers = [self.kept[at] for at in others], {}
        for mutant in mutants_of(self.bench.watch, facts + self.facts[index]):
            killer = self.killers.get(mutant)
            if killer is not None and (killer == index or mutant.kind == "one-answer"):
                if not (failure := self.bench.failure(tests, mutant)):
                    return False
                tests[failure.test] = promoted(tests[failure.test], failure.line)
                killers[mutant] = failure.test
        self.killers = {key: at - (at > index) for key, at in self.killers.items()} | killers
        self.kept, self.facts = tests, [self.facts[at] for at in others]
        return True

    def judged(self) -> Selection:
        """By the tests as they will be written, and in the order in which they will run."""
        tests = [tidied(each) for each in self.kept]
        tests = [self.bench.run(lambda each=each: without_cpu_wording(each), 20, each) for each in tests]
        failed = self.bench.verify(tests)
        if failed and not self.bench.forks and self.killers:
            raise Contaminated(failed)
        order = sorted((at for at, each in enumerate(tests) if each.name not in failed), key=lambda at: tests[at].name)
        watch, facts = self.bench.watch, [each for at in order for each in self.facts[at]]
        mutants = mutants_of(watch, facts) if order else []

        def survives(mutant: Mutant) -> bool:
            killer = self.killers.get(mutant)
            if killer in order and mutant.kind != "one-answer" and self.bench.failure([tests[killer]], mutant):
                return False
            return not self.bench.failure([tests[at] for at in order], mutant)

        survivors = list(filter(survives, mutants))
        lines, branches = coverage(watch, facts).values()
        taken = {(each["line"], each["source"]) for each in branches["covered"]} if branches else set()
        missed = [each for each in branches["missed"] if (each["line"], each["source"]) in taken] if branches else []
        # A reader wants to see it work before seeing it refuse.
        written = sorted(order, key=lambda at: ("assertRaises" in tests[at].body, at))
        return Selection(
            [self.kept[at] for at in written],
            [tests[at] for at in written],
            [
                {key: each for key, each in described(watch, mutant).items() if each and key != "line"}
                for mutant in survivors
            ],
            [{"source": each["source"], "outcome": each["outcome"]} for each in missed],
            (lines["run"], lines["total"]) if lines else (0, 0),
            len(mutants) - len(survivors),
            watch.is_value or any(each.kind == "returned" for each in facts),
        )


def select(api: Api, cases: list[Case], forks: bool, effort: float) -> Selection:
    """After `effort` seconds of the processor, it considers no more variations."""

    def spent() -> float:
        return sum(os.times()[:4])

    deadline = spent() + effort
    selector = Selector(api, forks)
    passing = [each for each in map(selector.passing, cases) if each]
    # Once a test calls it on the NPU, no call on the CPU is changed, and so none kills anything.
    passing.sort(key=lambda each: is_on_cpu(each[1]))
    affordable = (each for each in passing if not each[0].is_searched or spent() < deadline)
    for test, facts in [each for each in affordable if not selector.consider(*each, is_choosy=True)]:
        earlier = [each for facts in selector.facts for each in facts]
        if not path_of(facts) <= path_of(earlier):
            selector.consider(test, facts, is_choosy=False)
    index = 0
    while index < len(selector.kept) and spent() < deadline:
        index += not selector.drop_if_outdone(index)
    return selector.judged()
