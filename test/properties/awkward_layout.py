"""Valid Python that is laid out to trip a fix."""
from __future__ import annotations
import os; import unittest
import torch
from torch.cuda import (
    is_available,  # a comment among the names
    synchronize as sync,
)
from torch.nn.utils.rnn import PackedSequence
from torch.testing._internal.common_device_type import dtypesIfCUDA, instantiate_device_type_tests, onlyCUDA
from torch.testing._internal.common_utils import TEST_CUDA, \
    TestCase, run_tests

os.environ["CUDA_VISIBLE_DEVICES"] = "0"


class TestLayout(TestCase):
    @unittest.skipIf(not TEST_CUDA, "no CUDA")
    def test_one_line(self): self.assertTrue(torch.ones(2).cuda().is_cuda); sync()

    @onlyCUDA
    @dtypesIfCUDA(torch.half)
    def test_generic(self, device, dtype):
        if not is_available(): return
        torch.ones(2, device=f"cuda:{0}", dtype=dtype)

    def test_continued(self):
        sizes = torch.tensor([2, 1]) \
            .cuda()
        data = (torch.ones(3)  # the data
                .to('''cuda'''))
        PackedSequence(data, batch_sizes=sizes, )
        print("""a
        b""", data.cuda(), """c
        d""")

    def test_on_cpu(self):
        x = -torch.ones(2) ** 2; y = [torch.zeros(2) for _ in range(2)]
        self.assertTrue(x.sum(), 2)
        torch.allclose(x, y[0])

    def test_on_cpu(self):
        self.assertEqual(torch.ones(2) + 1, torch.tensor([2.0, 2.0]))


instantiate_device_type_tests(TestLayout, globals(), only_for="cuda")
if __name__ == "__main__": pass
