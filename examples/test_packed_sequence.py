"""Everything was moved to the NPU, but batch_sizes must stay on the CPU."""

import torch
from torch.nn.utils.rnn import PackedSequence
from torch.testing._internal.common_utils import TestCase, run_tests


class TestPackedSequence(TestCase):
    def test_constructor(self):
        data = torch.randn(5, 4).npu()
        batch_sizes = torch.tensor([3, 2]).npu()
        packed = PackedSequence(data, batch_sizes)
        self.assertEqual(packed.data.device.type, "npu")


if __name__ == "__main__":
    run_tests()
