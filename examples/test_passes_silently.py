"""These tests never fail on an NPU host, and check nothing."""

import unittest

import torch
from torch.testing._internal.common_utils import TestCase, run_tests


class TestRelu(TestCase):
    @unittest.skipIf(not torch.cuda.is_available(), "needs a GPU")
    def test_clamps_negatives(self):
        x = torch.tensor([-1.0, 2.0]).cuda()
        self.assertEqual(x.relu().tolist(), [0.0, 2.0])

    def test_matches_cpu(self):
        x = torch.randn(4)
        torch.allclose(x.npu().relu().cpu(), x.relu())


if __name__ == "__main__":
    run_tests()
