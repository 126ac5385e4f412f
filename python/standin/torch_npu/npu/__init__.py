"""`torch.npu`."""

from __future__ import annotations

from . import _legacy
from ._devices import *  # noqa: F403
from ._devices import _get_device_index as _get_device_index
from ._devices import _is_in_bad_fork as _is_in_bad_fork
from ._devices import _lazy_call as _lazy_call
from ._devices import _lazy_init as _lazy_init
from ._memory import *  # noqa: F403
from ._options import *  # noqa: F403
from ._random import *  # noqa: F403
from ._streams import *  # noqa: F403
from ._streams import _sleep as _sleep

globals().update(_legacy.TYPES)
