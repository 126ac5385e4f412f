"""The stand-in's `torch_npu`. npukit_standin.importer supplies each name that is not defined in these files."""

import os
import sys


def _autoload() -> None:
    """PyTorch calls this at the end of its own import, which may be within this module's."""


if "__getattr__" not in globals():
    # A child process found this file by PYTHONPATH, and not through the stand-in's finder.
    import npukit_standin

    del sys.modules[__name__]
    npukit_standin.install()
else:
    from ._setup import set_up

    set_up()
    if os.environ.get("TORCH_TRANSFER_TO_NPU") == "1":
        __import__("torch_npu.contrib.transfer_to_npu")
