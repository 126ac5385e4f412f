"""Each device's default generator."""

from __future__ import annotations

import torch

from ._devices import MAX_DEVICES, Device, _lazy_init, checked_index

__all__ = [
    "default_generators",
    "get_rng_state",
    "get_rng_state_all",
    "initial_seed",
    "manual_seed",
    "manual_seed_all",
    "seed",
    "seed_all",
    "set_rng_state",
    "set_rng_state_all",
]

default_generators: tuple[torch.Generator, ...] = tuple(map(torch.ops.npukit.default_generator, range(MAX_DEVICES)))


def generator_of(device: Device) -> torch.Generator:
    return default_generators[checked_index(device)]


def get_rng_state(device: Device = "npu") -> torch.Tensor:
    _lazy_init()
    return generator_of(device).get_state()


def get_rng_state_all() -> list[torch.Tensor]:
    return [get_rng_state(index) for index in range(MAX_DEVICES)]


def set_rng_state(new_state: torch.Tensor, device: Device = "npu") -> None:
    generator_of(device).set_state(new_state)


def set_rng_state_all(new_states: list[torch.Tensor]) -> None:
    for index, state in enumerate(new_states):
        set_rng_state(state, index)


def manual_seed(seed: int) -> None:
    generator_of(None).manual_seed(int(seed))


def manual_seed_all(seed: int) -> None:
    for generator in default_generators:
        generator.manual_seed(int(seed))


def seed() -> None:
    generator_of(None).seed()


def seed_all() -> None:
    manual_seed_all(default_generators[0].seed())


def initial_seed() -> int:
    _lazy_init()
    return generator_of(None).initial_seed()
