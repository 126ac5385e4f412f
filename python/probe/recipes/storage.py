"""Storages. No CPU tensor is put over an NPU storage."""

from typing import Any

import torch

from .kit import CLASS, Recipe, Values, device_type, npu, raises, record


class TypedStorageInstances(Recipe):
    about = "torch.TypedStorage"

    def make_npu(self) -> Any:
        storage = torch.TypedStorage([1.0, 0.0, 2.5], dtype=torch.float32, device=device_type)
        return storage

    def make_integers(self) -> Any:
        storage = torch.TypedStorage([3, 4], dtype=torch.int32, device=device_type)
        return storage

    def make_cpu(self) -> Any:
        storage = torch.TypedStorage([3, 4], dtype=torch.int16)
        return storage


class UntypedStorageInstances(Recipe):
    about = "torch.UntypedStorage"

    def make_npu(self) -> Any:
        storage = torch.UntypedStorage([1, 0, 2, 3], device=device_type)
        return storage

    def make_other_bytes(self) -> Any:
        storage = torch.UntypedStorage([7, 5], device=device_type)
        return storage

    def make_cpu(self) -> Any:
        storage = torch.UntypedStorage([3, 4])
        return storage


class TypedStorageArguments(Recipe):
    about = "torch.{TypedStorage,UntypedStorage}"

    def give(self, storage: Any) -> Values:
        return {
            "fill_.value": [1, 0],
            "size": [5, 1],
            "source": [storage.clone().fill_(1), storage.clone().fill_(0)],
        }


class StorageLegacyStorageTests(Recipe):
    about = "torch.storage._LegacyStorage"

    def make_npu(self) -> Any:
        storage = CLASS([1, 0, 1]).npu()
        return storage

    def make_other_values(self) -> Any:
        storage = CLASS([0, 1]).npu()
        return storage

    def make_cpu(self) -> Any:
        storage = CLASS([1, 0, 1])
        return storage

    def make_a_size(self) -> Any:
        storage = CLASS(2).fill_(0)
        return storage

    def make_another_dtype(self) -> Any:
        dtype = torch.int16 if CLASS.dtype.itemsize == 4 else torch.int32
        storage = torch.TypedStorage([3, 4], dtype=dtype, device=device_type)
        return storage

    def test_from_values_on_cpu(self) -> None:
        storage = CLASS([1, 0, 1])
        record((storage.dtype, storage.size(), storage.element_size(), storage.tolist()))

    def test_from_a_size_on_cpu(self) -> None:
        storage = CLASS(4)
        record((storage.size(), storage.nbytes()))

    def test_from_values_on_npu(self) -> None:
        storage = npu.MEMBER([1, 0, 1])
        self.assertEqual((storage.dtype, storage.device.type), (CLASS.dtype, device_type))
        self.assertEqual(storage.tolist(), CLASS([1, 0, 1]).tolist())

    def test_rejects_an_index_out_of_range(self) -> None:
        storage = CLASS(2)
        with raises():
            storage[2] = 0


class LegacyStorageDtypeTests(Recipe):
    about = "torch.storage._LegacyStorage.dtype"

    def test_of_the_class_and_an_instance(self) -> None:
        record(CLASS.dtype)
        self.assertIs(CLASS(2).dtype, CLASS.dtype)
