import asyncio
import functools
import multiprocessing
import threading
import unittest

context = multiprocessing.get_context("fork")


def die():
    raise KeyError("lost")


def finished(worker):
    worker.start()
    worker.join()
    return worker


def dropped(test):
    return functools.wraps(test)(lambda self: test(self) and None)


def driven(test):
    return functools.wraps(test)(lambda self: asyncio.run(test(self)))


class TestEscapes(unittest.TestCase):
    def test_thread(self):
        finished(threading.Thread(target=die))

    def test_process(self):
        finished(context.Process(target=die))

    def test_expected_death(self):
        self.assertEqual(finished(context.Process(target=die)).exitcode, 1)

    def test_exit_code(self):
        self.assertEqual(finished(context.Process(target=die)).exitcode, 0)

    def test_waiting(self):
        answers = context.Queue()
        context.Process(target=die).start()
        answers.get()

    def test_pool(self):
        with context.Pool(1) as pool:
            pool.apply(die)

    @dropped
    async def test_coroutine(self):
        self.fail()

    def test_generator(self):
        yield self.fail()

    @driven
    async def test_driven(self):
        await asyncio.sleep(0)


class TestAwaited(unittest.IsolatedAsyncioTestCase):
    async def test_awaited(self):
        await asyncio.sleep(0)


if __name__ == "__main__":
    unittest.main()
