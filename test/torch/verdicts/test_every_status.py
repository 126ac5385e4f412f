"""Verdict: failed. Every status is here, and the tests print what unittest does."""
import sys
import unittest


def helper():
    raise ValueError("from the helper")


class TestA(unittest.TestCase):
    def test_docstring(self):
        """Says what it does ... at length (see below)."""

    def test_fails(self):
        """Has a docstring too."""
        print("ok")
        self.assertEqual(1, 2)

    def test_noisy(self):
        print("ERROR")
        print("testing conv (torch.float32)")
        sys.stderr.write("[W] 警告 with no line end")

    def test_raises(self):
        helper()

    def test_skips_late(self):
        print("no line end", end="")
        self.skipTest("it's 两张卡 only")

    def test_subtests(self):
        for index in range(3):
            with self.subTest(index=index):
                self.assertEqual(index, 0)

    @unittest.expectedFailure
    def test_wrong_as_expected(self):
        self.fail()

    @unittest.expectedFailure
    def test_wrongly_right(self):
        pass

    def test_zz_last(self):
        pass


class TestB(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise RuntimeError("no device")

    def test_never(self):
        pass


class TestC(unittest.TestCase):
    def test_passes(self):
        pass


class TestD(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise unittest.SkipTest("whole class")

    def test_never(self):
        pass


if __name__ == "__main__":
    unittest.main()
