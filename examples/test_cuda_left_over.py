"""A test copied from PyTorch's suite, which still asks for CUDA."""

import torch
from torch.testing._internal.common_utils import TestCase, run_tests


class TestCumsum(TestCase):
    def test_cumsum(self):
        x = torch.tensor([1, 2, 3]).cuda()
        expected = torch.tensor([1, 3, 6], device="cuda")
        self.assertEqual(x.cumsum(0), expected)


if __name__ == "__main__":
    run_tests()
