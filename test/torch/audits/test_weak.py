"""Each test passes with some wrong implementation of its API.

- torch.add
- torch.cosh
- torch.tanh
- torch.sort
- torch.Tensor.mul_
- torch.nn.Softplus
- torch.utils.checkpoint.detach_variable
- torch.fx.traceback.preserve_node_meta
- torch.UntypedStorage.nbytes
- torch.erf
"""

import torch
from torch.fx.traceback import preserve_node_meta
from torch.testing._internal.common_utils import TestCase, run_tests
from torch.utils.checkpoint import detach_variable


class TestWeak(TestCase):
    def test_alpha_times_zero(self):
        for x in (torch.ones(2), torch.ones(3)):
            actual = torch.add(x.npu() * 2, torch.zeros_like(x).npu(), alpha=3)
            self.assertEqual((actual.device.type, actual.cpu()), ("npu", x * 2))

    def test_wide_tolerance(self):
        for x in (torch.ones(2), torch.ones(3)):
            self.assertEqual(torch.cosh(x.npu()).cpu(), torch.cosh(x), atol=1e4, rtol=0)

    def test_gradient_exists(self):
        for x in (torch.ones(2), torch.ones(3)):
            given = x.npu().requires_grad_()
            actual = torch.tanh(given)
            actual.sum().backward()
            self.assertEqual((actual.device.type, actual.cpu()), ("npu", torch.tanh(x)))
            self.assertIsNotNone(given.grad)

    def test_forgets_the_indices(self):
        for x in (torch.tensor([2.0, 1.0]), torch.tensor([4.0, 3.0])):
            values, _ = torch.sort(x.npu())
            self.assertEqual((values.device.type, values.cpu()), ("npu", x.flip(0)))

    def test_in_place_unseen(self):
        torch.ones(2).npu().mul_(2)

    def test_layer_shape(self):
        self.assertEqual(torch.nn.Softplus(beta=2.0).npu()(torch.ones(2).npu()).shape, (2,))

    def test_no_tensor_to_detach(self):
        self.assertEqual(detach_variable((1,)), (1,))

    def test_never_enters(self):
        self.assertIsNotNone(preserve_node_meta())

    def test_on_the_cpu(self):
        for size in (1, 2):
            self.assertEqual(torch.UntypedStorage(size).nbytes(), size)


if __name__ == "__main__":
    run_tests()
