"""Tests of made-up operators, whose schemas and shapes dry-run.test.ts gives. A name ends in `_is_STATUS` unless it is to pass."""
import unittest

import numpy as np
import torch
import torch_npu


def on_npu(x):
    return torch_npu.npu_halves(x.npu())[0].cpu().numpy()


def reference(x, columns=2):
    return x.numpy()[:, :2].reshape(2, columns)


class TestOperators(unittest.TestCase):
    def setUp(self):
        self.x = torch.ones(2, 4)

    def check(self, columns):
        found = on_npu(self.x)
        wanted = reference(self.x, columns)
        np.testing.assert_allclose(found, wanted)

    def test_shapes(self):
        left, right = torch_npu.npu_halves(self.x.half().npu(1), dim=0)
        self.assertEqual([left.shape, right.dtype, str(left.device)], [(1, 4), torch.half, "npu:1"])

    def test_meta_tensors(self):
        left, _ = torch_npu.npu_halves(self.x.to("meta"))
        self.assertEqual([left.shape, left.is_meta], [(2, 2), True])
        self.assertRaisesRegex(RuntimeError, "the size is odd", torch_npu.npu_halves, left[:, :1])

    def test_atb_is_not_modelled(self):
        row = torch_npu.atb.npu_load(self.x.npu())
        torch_npu._npu_fill(torch.tensor([4]), out=row)
        self.assertEqual(row.tolist(), [1] * 4)

    def test_a_keyword_that_atb_lacks_is_errored(self):
        row = torch_npu.atb.npu_load(self.x.npu())
        torch_npu._npu_fill(row + 1, out=row, axis=0)

    def test_a_name_that_atb_lacks_is_errored(self):
        torch_npu.atb._npu_fill

    def test_a_wrong_shape_is_failed(self):
        left, _ = torch_npu.npu_halves(self.x.npu())
        self.assertEqual(left.shape, (2, 4))

    def test_comparing_is_not_modelled(self):
        self.check(2)

    def test_comparing_other_shapes_is_not_modelled(self):
        np.testing.assert_allclose(on_npu(self.x), self.x.numpy())

    def test_comparing_other_dtypes_is_not_modelled(self):
        torch.testing.assert_close(torch.from_numpy(on_npu(self.x.half())), self.x[:, :2])

    def test_agreeing_by_chance_is_not_modelled(self):
        self.assertTrue((on_npu(self.x) == on_npu(self.x)).all())

    def test_a_mistake_in_the_reference_is_errored(self):
        self.check(3)

    def test_an_unrelated_check_is_failed(self):
        found = on_npu(self.x)
        self.assertEqual(torch.ones(2).sum().item(), 3)
        self.assertTrue(found.all())

    def test_a_forgotten_copy_is_errored(self):
        torch_npu.npu_halves(self.x.npu())[0].numpy()

    def test_too_few_names_is_errored(self):
        (left,) = torch_npu.npu_halves(self.x.npu())

    def test_an_error_from_a_value_is_not_modelled(self):
        count = int(on_npu(self.x).sum())
        self.assertEqual(4 // count, 1)

    def test_a_branch_on_a_value_is_not_modelled(self):
        is_right = True
        if not on_npu(self.x).all():
            is_right = False
        self.assertTrue(is_right)

    def test_a_value_kept_by_a_helper_is_not_modelled(self):
        self.keep()
        self.assertTrue(self.kept.all())

    def keep(self):
        self.kept = on_npu(self.x)

    def test_in_place_is_not_modelled(self):
        x = self.x.npu()
        self.assertIs(torch_npu.npu_bump_(x), x)
        self.assertEqual(x[0, 0].item(), 1)

    def test_a_gradient_is_not_modelled(self):
        x = self.x.npu().requires_grad_()
        left, _ = torch_npu.npu_halves(x)
        left.backward(torch.ones(2, 2).npu())
        self.assertEqual(x.grad.sum().item(), 4)

    def test_expecting_the_kernels_error_is_not_modelled(self):
        self.assertRaises(RuntimeError, torch_npu.npu_halves, self.x.bool().npu())

    def test_what_the_meta_function_refuses_is_not_modelled(self):
        torch_npu.npu_halves(torch.ones(3).npu())

    def test_no_meta_function_is_not_modelled(self):
        torch_npu.npu_shapeless(self.x.npu())

    def test_a_name_outside_the_list_is_errored(self):
        torch_npu.npu_elsewhere(self.x.npu())


class TestFixture(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.found = on_npu(torch.ones(2, 4))

    def test_agreeing_with_a_fixture_is_not_modelled(self):
        self.assertFalse(self.found.any())

    def test_differing_from_a_fixture_is_not_modelled(self):
        self.assertTrue(self.found.any())


if __name__ == "__main__":
    unittest.main()
