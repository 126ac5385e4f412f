"""The card that the stand-in plays, which the `hardware` setting chooses."""

from __future__ import annotations

import os

# How each card's name starts, and its SocVersion in torch_npu's NpuVariables.h.
CARDS = {"A2": ("Ascend910B", 220), "A3": ("Ascend910_93", 250), "950": ("Ascend950", 260)}
MODEL, SOC_VERSION = CARDS.get(os.environ.get("NPUKIT_HARDWARE", ""), CARDS["A2"])
IS_950 = MODEL == "Ascend950"
