"""The methods of a dict that the whole process shares. CLASS is that dict."""

from .containers import restore_later
from .kit import API, CLASS, Recipe, record


class SharedDictLookUpTests(Recipe):
    about = "shared_dict.{get,pop,setdefault}"

    def set_up(self) -> None:
        restore_later(self, CLASS)

    def test_finds_a_registered_key(self) -> None:
        key, value = next(iter(CLASS.items()))
        self.assertIs(API(key), value)
        record(key in CLASS)

    def test_finds_an_added_key(self) -> None:
        CLASS["first"] = "a"
        record(API("first"))
        record("first" in CLASS)

    def test_with_a_default(self) -> None:
        record(API("missing", "other"))
        record("missing" in CLASS)


class SharedDictViewTests(Recipe):
    about = "shared_dict.{keys,values,items,copy}"

    def test_shows_added_entries(self) -> None:
        restore_later(self, CLASS)
        CLASS["first"] = "a"
        record(list(API())[-1])
        CLASS["second"] = "b"
        record(list(API())[-2:])
        self.assertEqual(len(API()), len(CLASS))


class SharedDictUpdateTests(Recipe):
    about = "shared_dict.update"

    def test_adds_and_replaces(self) -> None:
        restore_later(self, CLASS)
        API({"first": "a", "second": "b"})
        API({"first": "c"})
        record((CLASS["first"], CLASS["second"]))
