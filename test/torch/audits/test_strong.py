"""No mutant survives.

- torch.sub
- torch.utils.checkpoint.detach_variable
"""

import torch
from torch.testing._internal.common_utils import TestCase, run_tests
from torch.utils.checkpoint import detach_variable


class TestStrong(TestCase):
    def test_sub(self):
        for x in (torch.ones(2), torch.ones(3)):
            actual = torch.sub(x.npu(), x.npu(), alpha=3)
            self.assertEqual((actual.device.type, actual.cpu()), ("npu", torch.sub(x, x, alpha=3)))

    def test_detaches(self):
        for size in (2, 3):
            x = torch.ones(size).npu().requires_grad_() * 2
            detached, other = detach_variable((x, size))
            self.assertEqual((detached.is_leaf, detached.requires_grad, other), (True, True, size))
            self.assertEqual((detached.device.type, detached), ("npu", x))

    def test_refuses_a_list(self):
        with self.assertRaises(RuntimeError):
            detach_variable([torch.ones(2).npu()])

    def test_reaches_neither(self):
        self.assertEqual(torch.ones(1).npu().item(), 1)


if __name__ == "__main__":
    run_tests()
