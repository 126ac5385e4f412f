"""The words that a recipe may use, for Ruff and ty to know them. docs/apis.md says what each becomes in a test."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Any

from torch.testing._internal.common_utils import TestCase

# The API under test, and the class that it is or belongs to. An attribute named MEMBER is the API's last name.
API: Any = ...
CLASS: Any = ...
# `torch.npu`, which PyTorch's own types lack.
npu: Any = ...
device_type = "npu"

# By `parameter` or `member.parameter`, several with spaces between: the values to try.
Values = dict[str, list[Any]]


class Recipe(TestCase):
    """Its methods are `set_up`, `test_NAME`, `make_LABEL` and `give`. Their parameters are what the set-up leaves."""

    # Names, with `{a,b}` and `*`. A class stands for its subclasses too.
    about: str | tuple[str, ...]


def made(index: int = 1) -> Any:
    """The body of the class's first or second `make_`, which returns the instance and then its other variables."""


def record(value: object) -> None:
    """Assertions of what the value is."""


def raises() -> AbstractContextManager[None]:
    """An assertion of the error that the block raises."""
    raise NotImplementedError
