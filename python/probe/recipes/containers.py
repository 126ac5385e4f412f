"""Built-in containers that PyTorch derives from, data sets, the profiler's tables and quantization's settings."""

import collections
import io
import unittest.mock
from typing import Any

import torch

from .kit import CLASS, Recipe, Values, device_type, made, raises, record


class DictInstances(Recipe):
    about = "dict"

    def make_two_entries(self) -> Any:
        table = CLASS()
        table.update({"first": "a", "second": "b"})
        return table

    def make_one_entry(self) -> Any:
        table = CLASS()
        table["third"] = "c"
        return table

    def give(self) -> Values:
        return {
            "key": ["first", "second", "third"],
        }


class DictKeysTests(Recipe):
    about = "dict.{keys,values,items,popitem,copy}"

    def test_two_entries(self) -> None:
        table = made()
        record(list(table.MEMBER()))
        record(dict(table))

    def test_one_entry(self) -> None:
        table = made(2)
        record(list(table.MEMBER()))
        record(dict(table))


class DictGetTests(Recipe):
    about = "dict.{get,pop,setdefault}"

    def test_finds_a_key(self) -> None:
        table = made()
        record(table.MEMBER("second"))
        record(dict(table))

    def test_with_a_default(self) -> None:
        table = made(2)
        record(table.MEMBER("missing", "other"))
        record(dict(table))


class DictUpdateTests(Recipe):
    about = "dict.update"

    def test_adds_and_replaces(self) -> None:
        table = CLASS()
        table["first"] = "a"
        table.update({"first": "b"}, second="c")
        record(dict(table))

    def test_from_pairs(self) -> None:
        table = CLASS()
        table.update([("third", "d")])
        record(dict(table))


class DictFromkeysTests(Recipe):
    about = "dict.fromkeys"

    def test_gives_each_key_the_value(self) -> None:
        record(dict(CLASS.fromkeys(["first", "second"], "a")))

    def test_without_a_value(self) -> None:
        record(dict(CLASS.fromkeys(["third"])))


class DictTests(Recipe):
    about = "dict"

    def test_holds_entries(self) -> None:
        table = made()
        record(dict(table))

    def test_starts_empty(self) -> None:
        table = made(2)
        record(dict(table))
        self.assertEqual(len(CLASS()), 0)

    def test_takes_entries_as_keywords(self) -> None:
        record(dict(CLASS(first="a")))
        record(dict(CLASS(first="b")))


class BaseExceptionTests(Recipe):
    about = "BaseException"

    def test_carries_its_message(self) -> None:
        for message in ("first", "second"):
            with self.assertRaisesRegex(CLASS, message):
                raise CLASS(message)

    def test_bases(self) -> None:
        record([base.__name__ for base in CLASS.__bases__])


class EnumTests(Recipe):
    about = "enum.Enum"

    def test_members(self) -> None:
        record({member.name: member.value for member in CLASS})
        for member in CLASS:
            self.assertIs(CLASS(member.value), member)

    def test_rejects_an_unknown_value(self) -> None:
        with raises():
            CLASS("no such value")


class TupleTests(Recipe):
    about = "tuple"

    def test_keeps_its_fields_in_order(self) -> None:
        entry = made()
        record(tuple(entry))
        self.assertEqual([getattr(entry, field) for field in CLASS._fields], list(entry))

    def test_compares_by_value(self) -> None:
        entry = made(2)
        self.assertEqual(CLASS(*entry), entry)
        self.assertNotEqual(CLASS(*range(len(entry))), entry)

    def test_rejects_assignment(self) -> None:
        entry = made()
        with self.assertRaises(AttributeError):
            setattr(entry, CLASS._fields[0], "other")


class DefaultdictDefaultFactoryTests(Recipe):
    about = "collections.defaultdict.default_factory"

    def test_can_be_replaced(self) -> None:
        table = CLASS()
        self.assertIsNone(table.default_factory)
        table.default_factory = list
        self.assertIs(table.default_factory, list)

    def test_is_kept_by_a_copy(self) -> None:
        self.assertIs(CLASS(str).copy().default_factory, str)


class TupleIndexTests(Recipe):
    about = "tuple.index"

    def test_gives_the_position_of_a_value(self) -> None:
        entry = CLASS._make(CLASS._fields)
        self.assertEqual([entry.index(each) for each in entry], list(range(len(entry))))

    def test_searches_between_start_and_stop(self) -> None:
        entry = made()
        with self.assertRaisesRegex(ValueError, "not in tuple"):
            entry.index(entry[0], 1)


class TupleCountTests(Recipe):
    about = "tuple.count"

    def test_counts_equal_fields(self) -> None:
        entry = CLASS._make(CLASS._fields)
        self.assertEqual(entry.count(entry[0]), 1)
        self.assertEqual(entry.count("missing"), 0)
        self.assertEqual(CLASS._make(["same"] * len(entry)).count("same"), len(entry))


class TupleReplaceTests(Recipe):
    about = "tuple._replace"

    def test_changes_a_copy(self) -> None:
        entry = made()
        for field in entry._fields:
            self.assertEqual(getattr(entry._replace(**{field: "other"}), field), "other")
            self.assertNotEqual(getattr(entry, field), "other")
        self.assertEqual(entry._replace(), entry)


class TupleMakeTests(Recipe):
    about = "tuple._make"

    def test_builds_from_an_iterable(self) -> None:
        entry = made()
        self.assertEqual(CLASS._make(iter(entry)), entry)
        self.assertEqual(CLASS._make(range(len(entry)))[0], 0)


class UtilsDataArguments(Recipe):
    about = "torch.utils.data.*"

    def give(self) -> Values:
        return {
            "dataset data_source sampler": [[10, 20, 30, 40], [5, 6]],
            "datasets": [[[1, 2], [3]], [[4], [5]]],
            "indices": [[2, 0], [1]],
            "lengths": [[3, 1], [0.5, 0.5]],
            "batch": [[torch.ones(2, device=device_type), torch.zeros(2, device=device_type)], [1, 2, 3]],
            "num_workers prefetch_factor multiprocessing_context pin_memory_device": [0],
            "num_replicas": [2],
            "rank": [0, 1],
        }


class KinetoStepTrackerInitStepCountTests(Recipe):
    about = "torch.autograd.profiler.KinetoStepTracker.{init_step_count,increment_step,erase_step_count,current_step}"

    def set_up(self) -> Any:
        tracker = torch.autograd.profiler.KinetoStepTracker
        for name, fresh in (("_step_dict", collections.defaultdict(int)), ("_current_step", 0)):
            patch = unittest.mock.patch.object(tracker, name, fresh)
            patch.start()
            self.addCleanup(patch.stop)
        return tracker

    def test_a_new_requester_starts_at_the_current_step(self, tracker: Any) -> None:
        tracker.init_step_count("first")
        self.assertEqual((tracker.current_step(), tracker.increment_step("first")), (0, 1))
        tracker.init_step_count("second")
        self.assertEqual((tracker.increment_step("second"), tracker.current_step()), (2, 2))

    def test_a_requester_is_erased_once(self, tracker: Any) -> None:
        tracker.init_step_count("first")
        self.assertIs(tracker.erase_step_count("first"), True)
        self.assertIs(tracker.erase_step_count("first"), False)


class ProfilerProfileInstances(Recipe):
    about = "torch.autograd.profiler.profile"

    def make_one_span(self) -> Any:
        with CLASS() as profile, torch.autograd.profiler.record_function("first"):
            pass
        return profile

    def make_two_spans(self) -> Any:
        with CLASS() as profile:
            for name in ("second", "third"):
                with torch.autograd.profiler.record_function(name):
                    pass
        return profile


class ProfilerProfileTests(Recipe):
    about = (
        "torch.autograd.profiler.profile",
        "torch.autograd.profiler.profile.key_averages",
        "torch.profiler.profile",
        "torch.profiler._KinetoProfile.key_averages",
    )

    def test_counts_the_operators_inside(self) -> None:
        x = torch.ones(2, device=device_type)
        for count in (1, 3):
            with CLASS() as profile:
                for _ in range(count):
                    x.view(1, 2)
            self.assertEqual({each.key: each.count for each in profile.key_averages()}["aten::view"], count)


class FunctionEventInstances(Recipe):
    about = "torch.autograd.profiler_util.FunctionEvent"

    def make_a_short_event(self) -> Any:
        event = CLASS(id=1, name="add", thread=0, start_us=0, end_us=5)
        return event

    def make_a_long_event(self) -> Any:
        event = CLASS(id=2, name="mul", thread=1, start_us=10, end_us=30)
        return event


class ObserverBaseArguments(Recipe):
    about = ("torch.ao.quantization.ObserverBase", "torch.ao.quantization.FakeQuantizeBase")

    def give(self) -> Values:
        return {
            "x_orig X x": [
                torch.tensor([[1.0, -2.0], [3.0, 0.5]], device=device_type),
                torch.tensor([[0.5, 4.0], [2.0, 1.0]], device=device_type),
            ],
        }


class MinMaxObserverInstances(Recipe):
    about = "torch.ao.quantization.{MinMaxObserver,PerChannelMinMaxObserver}"

    def make_a_wide_range(self) -> Any:
        observer = CLASS().to(device_type)
        observer(torch.tensor([[1.0, -2.0], [3.0, 0.5]], device=device_type))
        return observer

    def make_a_narrow_range(self) -> Any:
        observer = CLASS().to(device_type)
        observer(torch.tensor([[0.5, 1.0], [0.25, 0.75]], device=device_type))
        return observer


class ConfigArguments(Recipe):
    about = ("torch.ao.quantization.*Config*", "torch.ao.quantization.QConfigMapping")

    def give(self) -> Values:
        return {
            "global_qconfig qconfig": [torch.ao.quantization.default_qconfig, None],
            "object_type pattern": [torch.nn.Linear, torch.nn.ReLU],
        }


class PackageExporterInstances(Recipe):
    about = "torch.package.PackageExporter"

    def make_one_module(self) -> Any:
        exporter = CLASS(io.BytesIO())
        exporter.extern("math")
        exporter.save_source_string("first", "import math")
        return exporter

    def make_two_modules(self) -> Any:
        exporter = CLASS(io.BytesIO())
        exporter.extern("json")
        exporter.save_source_string("first", "import json")
        exporter.save_source_string("second", "import json")
        return exporter

    def give(self) -> Values:
        return {
            "module_name src dst": ["first", "math", "json"],
        }


class PackageImporterLoadTextTests(Recipe):
    about = (
        "torch.package.PackageImporter.load_{text,binary,pickle}",
        "torch.package.PackageExporter.save_{text,binary,pickle}",
        "torch.package.Package{Importer,Exporter}",
    )

    def test_round_trip(self) -> None:
        for text in ("first", "second"):
            buffer = io.BytesIO()
            with torch.package.PackageExporter(buffer) as exporter:
                exporter.save_text("data", "text", text)
                exporter.save_binary("data", "binary", text.encode())
                exporter.save_pickle("data", "pickle", [text])
            importer = torch.package.PackageImporter(io.BytesIO(buffer.getvalue()))
            self.assertEqual(importer.load_text("data", "text"), text)
            self.assertEqual(importer.load_binary("data", "binary"), text.encode())
            self.assertEqual(importer.load_pickle("data", "pickle"), [text])


class TreeSpecInstances(Recipe):
    about = "torch.utils._pytree.TreeSpec"

    def make_a_list(self) -> Any:
        spec = torch.utils._pytree.tree_structure([1, 2])
        return spec

    def make_a_dict(self) -> Any:
        spec = torch.utils._pytree.tree_structure({"first": 1})
        return spec


def restore_later(test: Any, table: Any) -> None:
    """For a dict, a set or a list that the whole process shares."""
    test.addCleanup(table.extend if isinstance(table, list) else table.update, table.copy())
    test.addCleanup(table.clear)


def concrete(cls: Any) -> Any:
    """A subclass whose abstract methods do nothing."""
    return type(cls.__name__, (cls,), dict.fromkeys(cls.__abstractmethods__, lambda self, *args, **kwargs: None))


def saved_bytes(value: Any) -> Any:
    buffer = io.BytesIO()
    torch.save(value, buffer)
    return buffer.getvalue()
