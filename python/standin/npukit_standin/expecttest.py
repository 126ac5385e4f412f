"""As much of the package expecttest as PyTorch's and torch_npu's test cases need."""

from __future__ import annotations

import unittest
from collections.abc import Callable

ACCEPT = False


class TestCase(unittest.TestCase):
    def assertExpectedInline(self, actual: str, expect: str, skip: int = 0) -> None:
        self.assertMultiLineEqual(expect, actual)

    def assertExpectedRaisesInline(
        self, kind: type[BaseException], function: Callable[..., object], expect: str, *args: object, **kwargs: object
    ) -> None:
        with self.assertRaises(kind) as caught:
            function(*args, **kwargs)
        self.assertExpectedInline(str(caught.exception), expect)
