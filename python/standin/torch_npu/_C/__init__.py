"""As much of torch_npu's native module as is modelled. Its own Python, borrowed from a checkout, calls these."""

from __future__ import annotations

import sys

from npukit_standin import hardware, journal

# The newest that op-plugin's kernels ask about.
CANN_VERSION = "9.1.0"
_options = {"ALLOW_INTERNAL_FORMAT": "disable", "jitCompile": "disable"}


def _npu_setOption(option: dict[str, str]) -> None:
    _options.update(option)


def _npu_getOption(name: str) -> bytes | None:
    return _options[name].encode() if name in _options else None


def _npu_getDeviceCount() -> int:
    return sys.modules["torch_npu.npu"].device_count()


def _npu_canDeviceAccessPeer(device: int, peer: int) -> bool:
    return device != peer


def _npu_get_soc_version() -> int:
    return hardware.SOC_VERSION


def _get_cann_version(module: str) -> str:
    journal.write("partial", "torch_npu.utils.get_cann_version")
    return CANN_VERSION


def _is_gte_cann_version(version: str, module: str) -> bool:
    journal.write("partial", "torch_npu.npu.utils._is_gte_cann_version")
    wanted, own = ([int(part) for part in each.split(".")[:2] if part.isdigit()] for each in (version, CANN_VERSION))
    return own >= wanted
