"""Prints the parts of the recipes that work for none of their APIs. Its argument is a JSON file of APIs' names."""
import contextlib
import json
import sys
from pathlib import Path

import npukit_standin

sys.path.insert(0, str(Path(__file__).parents[2] / "python"))
npukit_standin.install()

from probe.arguments import Value, instances, works  # noqa: E402
from probe.bench import first_failure  # noqa: E402
from probe.cookbook import cookbook, names_in, recipes_about, recipes_for  # noqa: E402
from probe.names import find  # noqa: E402
from probe.recipe_tests import recipe_tests  # noqa: E402
from probe.sandbox import isolated  # noqa: E402

MOST_TRIES = 8


def own_names(recipe):
    """Those that its patterns spell out."""
    pattern = recipe.pattern.pattern.replace("\\.", ".")
    names, depth, start = [], 0, 0
    for at, character in enumerate(pattern + "|"):
        depth += (character == "(") - (character == ")")
        if character == "|" and depth == 0:
            names, start = [*names, pattern[start:at]], at + 1
    while name := next((each for each in names if "(" in each), None):
        before, _, rest = name.partition("(")
        choices, _, after = rest.partition(")")
        names.remove(name)
        names += [before + each + after for each in choices.split("|")]
    return [each for each in names if "*" not in each]


def working_tests(api, wanted):
    tests = [each for each in recipe_tests(api) if each.name in wanted]
    return [each.name for each in tests if not first_failure([each])]


def working_instances(api, recipe):
    made = instances(api.subject, api.subject_name)
    return [each.label for each in made if each.label in recipe.instances and works(each)]


def broken(recipe, apis):
    apis = [*filter(None, map(find, own_names(recipe))), *apis]
    tests, makers = set(recipe.tests), set(recipe.instances)
    for api in [each for each in apis if tests and recipe in recipes_for(each)][::-1][:MOST_TRIES]:
        tests -= set(tests and isolated(lambda: working_tests(api, tests), 60) or ())
    classes = [each for each in apis if makers and each.kind == "class" and any(r is recipe for r, _ in recipes_about(each.value))]
    for api in classes[:MOST_TRIES]:
        makers -= set(makers and isolated(lambda: working_instances(api, recipe), 60) or ())
    # A value may use the variables of an instance, and is then tried by the search alone.
    sources = {each for values in recipe.arguments.values() for each in values if not recipe.instances}
    variables = {each.variable for each in cookbook()[0]} - names_in(recipe.set_up)
    values = [Value(each, (recipe.set_up,)) for each in sorted(sources) if not names_in(each) & variables]
    wrong = isolated(lambda: [each.source for each in values if not works(each)], 60) if values else []
    return [f"{recipe.name}: {each}" for each in (*tests, *makers, *wrong)]


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        shared = [f"torch.fx.graph._custom_builtins.{each}" for each in ("get", "items", "update")]
        members = ("", ".keys", ".get", ".update", ".fromkeys", ".default_factory")
        shared += [f"torch.autograd.profiler_util.StringTable{each}" for each in members]
        apis = list(filter(None, map(find, [*json.loads(Path(sys.argv[1]).read_text()), *shared])))
        found = [part for recipe in cookbook()[0] for part in broken(recipe, apis)]
    print(json.dumps(found))
