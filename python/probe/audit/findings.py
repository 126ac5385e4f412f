"""From the facts of the tests that passed, to what they left out and to the mutants that are worth a try."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from .mutants import Mutant
from .source import Site
from .tap import Fact, Tap
from .watch import CONSTRUCTORS, Watch

# These choose how the work is done, and not what comes of it.
HINTS = {"non_blocking", "foreach", "fused", "capturable", "cudnn_enable", "check_invariants", "timeout", "stacklevel"}
# Their tensors belong on the CPU. torch_npu has no quantized storage.
TAKES_CPU_TENSORS = re.compile(r"(rng_state|set_state$|pin|share_memory|is_shared|numpy)\w*$|\.QU?Int\w+Storage")


def details(facts: Iterable[Fact], *kinds: str) -> list[str]:
    return sorted({each.detail for each in facts if each.kind in kinds})


def places_to_change(facts: list[Fact]) -> tuple[str, ...]:
    """Where it works on the NPU, a call on the CPU is the reference and stays right."""
    if not any(each.place == "npu" and each.kind == "returned" for each in facts):
        return ("npu", "cpu", "none")
    makes_on_cpu = any(each[2:] == ("none", "gives", "cpu") for each in facts)
    return ("npu",) if makes_on_cpu else ("npu", "none")


def wrong_behaviours(watch: Watch, tap: Tap, facts: list[Fact]) -> Iterator[tuple[str, str]]:
    """Each kind with its subject. One that cannot differ from the right implementation is left out."""
    returned, source = details(facts, "returned"), tap.source
    statements = [each.text for each in source.sites if each.kind == "statement"] if source else None
    is_constructor = tap.member in CONSTRUCTORS
    has_arguments = bool(details(facts, "arguments"))
    is_idle = statements in ([], ["return"], ["return None"]) or (
        is_constructor and not source and (not has_arguments or watch.api.is_about(BaseException))
    )
    if returned and not is_idle:
        yield "does-nothing", next((each for each in returned if each in ("context", "iterator")), "")
    is_identity = statements is not None and len(statements) == 1 and re.fullmatch(r"return \w+", statements[0])
    if details(facts, "like-input") and not is_identity and not is_constructor and tap.member != "__enter__":
        yield "returns-input", ""
    parameters = {"self", *(p.name for each in tap.overloads for p in each)}
    has_input = (has_arguments or watch.api.kind in ("method", "property")) and (
        not source or source.reads & parameters
    )
    # `__exit__` answers only whether it swallows an error, and most never do.
    is_exit = "__exit__" in (tap.member, watch.api.leaf)
    if "data" in returned and not is_constructor and ((has_input and not is_exit) or len(details(facts, "answer")) > 1):
        yield "one-answer", ""
    elif has_input and has_arguments and returned and not is_idle:
        is_setter = returned == ["none"] and details(facts, "arguments") == ["scalars"] and not tap.member
        if is_setter or (is_constructor and not any(each.member == "forward" for each in watch.taps)):
            yield "one-answer", "arguments"
    for change in details(facts, "change"):
        kind, _, position = change.partition(" ")
        yield kind, position
    declared = {p.name for each in tap.overloads for p in each}
    for name in details(facts, "optional"):
        is_unread = source and name in declared and not source.reads & {name, "locals", "kwargs"}
        if name not in HINTS and not name.startswith("_") and not is_unread:
            yield "ignores-argument", name
    if details(facts, "raised"):
        yield "swallows-errors", ""
        if not returned and not source and watch.api.kind != "property":
            yield "always-fails", ""
    if details(facts, "gradient"):
        yield "wrong-gradient", ""


def wrong_sources(tap: Tap, facts: list[Fact]) -> Iterator[tuple[str, str]]:
    ran, branches = details(facts, "ran"), details(facts, "branch")
    for index, site in enumerate(tap.source.sites if tap.source else []):
        if not site.has_mutant:
            continue
        if site.kind == "statement" and str(index) in ran:
            yield "dropped-statement", str(index)
        elif site.kind == "condition" and {f"{index} True", f"{index} False"} & set(branches):
            yield "negated-condition", str(index)
        elif site.kind == "assertion" and f"{index} False" in branches:
            yield "dropped-assertion", str(index)


def mutants_of(watch: Watch, facts: list[Fact]) -> list[Mutant]:
    if watch.is_value:
        return [Mutant("is-none")] if watch.api.value is not None else []
    found = []
    for tap in watch.taps:
        own = [each for each in facts if each.member == tap.member]
        places = places_to_change(own)
        changed = [each for each in own if each.place in places]
        pairs = [*wrong_behaviours(watch, tap, changed), *wrong_sources(tap, changed)]
        # If it only tells the devices apart, as `is_npu` does, a call on the CPU is another case and no reference.
        on_npu, on_cpu = (details((each for each in own if each.place == place), "answer") for place in ("npu", "cpu"))
        everywhere = ("npu", "cpu", "none") if len(on_npu) == 1 and on_cpu and on_npu[0] not in on_cpu else places
        found += [Mutant(kind, tap.member, it, everywhere if kind == "one-answer" else places) for kind, it in pairs]
    devices = {*(each.place for each in facts), *details(facts, "gives")}
    takes_tensors = any(each.place == "cpu" for each in facts) and not TAKES_CPU_TENSORS.search(watch.api.name)
    if takes_tensors and "npu" not in devices:
        found.append(Mutant("fails-on-npu", next(each.member for each in facts if each.place == "cpu"), "", ("npu",)))
    return found


def site_of(watch: Watch, mutant: Mutant) -> Site | None:
    source = next((tap.source for tap in watch.taps if tap.member == mutant.member), None)
    is_of_source = mutant.kind in ("dropped-statement", "negated-condition", "dropped-assertion")
    return source.sites[int(mutant.subject)] if source and is_of_source else None


def described(watch: Watch, mutant: Mutant) -> dict[str, Any]:
    """A MutantId (see server/src/facts/mutants.ts)."""
    site = site_of(watch, mutant)
    about = {"line": site.line, "subject": site.text} if site else {"subject": mutant.subject}
    return {"kind": mutant.kind, "member": mutant.member, **about}


def coverage(watch: Watch, facts: list[Fact]) -> dict[str, Any]:
    """Lines and branches, which are None for an API with no Python source."""
    lines, branches = [], []
    sources = [(tap.member, tap.source) for tap in watch.taps if tap.source]
    for member, source in sources:
        seen = details((each for each in facts if each.member == member), "ran", "branch")
        for index, site in enumerate(source.sites):
            place = {"file": source.file, "line": site.line, "source": site.text}
            if site.kind == "statement":
                lines.append((place, str(index) in seen))
            elif site.kind == "condition":
                branches += [({**place, "outcome": each}, f"{index} {each}" in seen) for each in (True, False)]

    def counted(items: list[tuple[dict[str, Any], bool]]) -> dict[str, Any] | None:
        covered, missed = ([item for item, has_run in items if has_run == wanted] for wanted in (True, False))
        return {"run": len(covered), "total": len(items), "covered": covered, "missed": missed} if sources else None

    return {"lines": counted(lines), "branches": counted(branches)}


def callers(facts: list[Fact]) -> list[dict[str, Any]]:
    """Each test that calls the API. A fixture that does so goes by its function's name."""
    found: dict[str, dict[str, Any]] = {}
    for fact in (each for each in facts if each.kind in ("direct", "indirect")):
        line, _, function = fact.detail.partition(" ")
        name = fact.test or function
        caller = found.setdefault(name, {"name": name, "line": int(line), "direct": False, "devices": []})
        if fact.kind == "direct" and not caller["direct"]:
            caller.update(line=int(line), direct=True)
        own = [each for each in facts if each.test == fact.test]
        caller["devices"] = sorted({*(each.place for each in own), *details(own, "gives")} - {"none"})
    return list(found.values())


def line_for(mutant: Mutant, facts: list[Fact]) -> int:
    """Of the call that is nearest to catching it."""
    calls = [each for each in facts if each.kind in ("direct", "indirect")]
    shown = {
        "ignores-argument": ("optional", mutant.subject),
        "dropped-statement": ("ran", mutant.subject),
        "wrong-gradient": ("gradient", ""),
    }.get(mutant.kind)
    tests = {each.test for each in facts if each[3:] == shown}

    def distance(call: Fact) -> tuple[bool, ...]:
        return (
            call.member != mutant.member,
            call.test not in tests,
            call.place not in mutant.places,
            call.kind != "direct",
        )

    return int(min(calls, key=distance).detail.partition(" ")[0]) if calls else 0


def summary(watch: Watch, facts: list[Fact]) -> dict[str, Any]:
    given = details(facts, "given")
    return {
        "tests": callers(facts),
        **coverage(watch, facts),
        "parametersNeverGiven": [each for each in details(facts, "takes") if each not in given and each[0] != "_"],
        "dtypesTried": details((each for each in facts if each.place == "npu"), "dtype"),
    }
