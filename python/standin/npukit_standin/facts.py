"""The tables that the static rules read too."""

from __future__ import annotations

import functools
import json
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parents[3] / "server/src/facts/generated"


@functools.cache
def table(name: str) -> dict[str, Any]:
    return json.loads((FOLDER / f"{name}.json").read_bytes())
