"""Distributed checkpoints, in one process."""

from typing import Any

import torch

from .distributed import new_folder
from .kit import API, Recipe, Values, device_type
from .modules import small_model


class CheckpointSaveTests(Recipe):
    about = ("torch.distributed.checkpoint.{save,load}", "torch.distributed.checkpoint.FileSystem{Reader,Writer}")

    def test_round_trip(self) -> None:
        for values in ([1.0, 2.0], [-3.0, 0.5]):
            folder = new_folder(self)
            saved = {"weight": torch.tensor(values, device=device_type), "step": 3}
            torch.distributed.checkpoint.save(
                saved, storage_writer=torch.distributed.checkpoint.FileSystemWriter(folder), no_dist=True
            )
            loaded = {"weight": torch.zeros(2, device=device_type), "step": 0}
            torch.distributed.checkpoint.load(
                loaded, storage_reader=torch.distributed.checkpoint.FileSystemReader(folder), no_dist=True
            )
            self.assertEqual(loaded, saved)


class StateDictSaverSaveTests(Recipe):
    about = "torch.distributed.checkpoint.state_dict_saver.{save,save_state_dict,_save_state_dict}"

    def test_writes_what_load_reads(self) -> None:
        for key, values in (("weight", [1.0, 2.0]), ("bias", [-3.0, 0.5])):
            folder = new_folder(self)
            saved = {key: torch.tensor(values, device=device_type), "step": 3}
            metadata = API(saved, storage_writer=torch.distributed.checkpoint.FileSystemWriter(folder), no_dist=True)
            self.assertEqual(set(metadata.state_dict_metadata), {key, "step"})
            loaded = {key: torch.zeros(2, device=device_type), "step": 0}
            torch.distributed.checkpoint.load(loaded, checkpoint_id=folder, no_dist=True)
            self.assertEqual(loaded, saved)


class StateDictLoaderLoadTests(Recipe):
    about = "torch.distributed.checkpoint.state_dict_loader.{load,load_state_dict,_load_state_dict}"

    def test_reads_what_save_wrote(self) -> None:
        for values in ([1.0, 2.0], [-3.0, 0.5]):
            folder = new_folder(self)
            saved = {"weight": torch.tensor(values, device=device_type), "step": 3}
            torch.distributed.checkpoint.save(saved, checkpoint_id=folder, no_dist=True)
            loaded = {"weight": torch.zeros(2, device=device_type), "step": 0}
            API(loaded, storage_reader=torch.distributed.checkpoint.FileSystemReader(folder), no_dist=True)
            self.assertEqual(loaded, saved)


def save_plan(state_dict: Any) -> Any:
    return torch.distributed.checkpoint.default_planner.create_default_local_save_plan(state_dict, True)


class WriteItemInstances(Recipe):
    about = "torch.distributed.checkpoint.WriteItem"

    def make_a_tensor(self) -> Any:
        (item,) = save_plan({"weight": torch.ones(2, device=device_type)}).items
        return item

    def make_an_object(self) -> Any:
        (item,) = save_plan({"step": 3}).items
        return item


class SavePlanInstances(Recipe):
    about = "torch.distributed.checkpoint.SavePlan"

    def make_a_tensor(self) -> Any:
        plan = save_plan({"weight": torch.ones(2, device=device_type)})
        return plan

    def make_an_object(self) -> Any:
        plan = save_plan({"step": 3})
        return plan


class SavePlannerInstances(Recipe):
    about = ("torch.distributed.checkpoint.SavePlanner", "torch.distributed.checkpoint.DefaultSavePlanner")

    def make_a_tensor(self) -> Any:
        planner = torch.distributed.checkpoint.DefaultSavePlanner()
        planner.set_up_planner({"weight": torch.ones(2, device=device_type)}, is_coordinator=True)
        return planner

    def make_an_object(self) -> Any:
        planner = torch.distributed.checkpoint.DefaultSavePlanner()
        planner.set_up_planner({"weight": torch.zeros(3, device=device_type), "step": 3}, is_coordinator=True)
        return planner

    def give(self) -> Values:
        return {
            "index": [torch.distributed.checkpoint.metadata.MetadataIndex("weight", [0])],
        }


class CheckpointStateDictArguments(Recipe):
    about = "torch.distributed.checkpoint.state_dict.*"

    def set_up(self) -> Any:
        model = small_model()
        optimizer = torch.optim.SGD(model.parameters(), lr=0.5, momentum=0.9)
        return model, optimizer

    def give(self, model: Any, optimizer: Any) -> Values:
        return {
            "model": [model, torch.nn.Sequential(model)],
            "optimizers": [optimizer],
        }


def saved_checkpoint(test: Any, weight: Any) -> Any:
    folder = new_folder(test)
    state_dict = {"weight": torch.tensor(weight, device=device_type), "step": 3}
    torch.distributed.checkpoint.save(state_dict, checkpoint_id=folder, no_dist=True)
    return folder


def load_planner(test: Any, weight: Any) -> Any:
    planner = torch.distributed.checkpoint.DefaultLoadPlanner()
    metadata = torch.distributed.checkpoint.FileSystemReader(saved_checkpoint(test, weight)).read_metadata()
    planner.set_up_planner({"weight": torch.zeros(len(weight), device=device_type), "step": 0}, metadata, True)
    return planner


class MetadataInstances(Recipe):
    about = "torch.distributed.checkpoint.Metadata"

    def make_a_checkpoint(self) -> Any:
        metadata = torch.distributed.checkpoint.FileSystemReader(saved_checkpoint(self, [1.0, 2.0])).read_metadata()
        return metadata

    def make_no_entries(self) -> Any:
        metadata = torch.distributed.checkpoint.Metadata({})
        return metadata


class LoadPlannerInstances(Recipe):
    about = ("torch.distributed.checkpoint.LoadPlanner", "torch.distributed.checkpoint.DefaultLoadPlanner")

    def make_a_short_tensor(self) -> Any:
        planner = load_planner(self, [1.0, 2.0])
        return planner

    def make_a_long_tensor(self) -> Any:
        planner = load_planner(self, [3.0, 4.0, 5.0])
        return planner


class LoadPlanInstances(Recipe):
    about = "torch.distributed.checkpoint.LoadPlan"

    def make_two_items(self) -> Any:
        plan = load_planner(self, [1.0, 2.0]).create_local_plan()
        return plan

    def make_no_items(self) -> Any:
        plan = torch.distributed.checkpoint.LoadPlan([])
        return plan


class ReadItemInstances(Recipe):
    about = "torch.distributed.checkpoint.ReadItem"

    def make_a_tensor(self) -> Any:
        item = load_planner(self, [1.0, 2.0]).create_local_plan().items[0]
        return item

    def make_an_object(self) -> Any:
        item = load_planner(self, [1.0, 2.0]).create_local_plan().items[1]
        return item


class ReaderInstances(Recipe):
    about = ("torch.distributed.checkpoint.StorageReader", "torch.distributed.checkpoint.FileSystemReader")

    def make_a_checkpoint(self) -> Any:
        reader = torch.distributed.checkpoint.FileSystemReader(saved_checkpoint(self, [1.0, 2.0]))
        return reader

    def make_a_longer_tensor(self) -> Any:
        reader = torch.distributed.checkpoint.FileSystemReader(saved_checkpoint(self, [3.0, 4.0, 5.0]))
        return reader
