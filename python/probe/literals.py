"""Values as Python source. Nothing that belongs to one machine or one run gets through."""

from __future__ import annotations

import enum
import json
import math
import re
from typing import Any

import torch

from .names import name_of

# An address, an absolute path, a temporary name, a time, an id, or the name of the module that a case runs in.
TRANSIENT = re.compile(r"0x[0-9a-f]{4}|(^|[\s'\"(=:])/\w|\btmp\w{6}|\d{7}|\d\d:\d\d|\.(py|cpp|h)\b|\brecorded\b|<case")
DEFAULT_DTYPES = (torch.float32, torch.int64, torch.bool, torch.complex64)


class Unwritable(Exception):
    """The value has no literal."""


def number(value: float) -> str:
    if not math.isfinite(value):
        return f'float("{value}")'
    if 1e9 < abs(value) < 1e19:
        raise Unwritable
    # Within a recorded test's `precision`.
    return repr((round(value, 4) if abs(value) >= 0.01 else float(f"{value:.3g}")) + 0.0)


def tensor_literal(tensor: torch.Tensor, dtype: str | None = None, device: str | None = None) -> str:
    if tensor.layout != torch.strided or tensor.is_quantized or tensor.is_nested or tensor.is_meta:
        raise Unwritable
    is_implied = tensor.dtype in DEFAULT_DTYPES and (tensor.numel() > 0 or tensor.dtype == torch.float32)
    dtype = dtype or (None if is_implied else str(tensor.dtype))
    options = "".join(f", {key}={each}" for key, each in (("dtype", dtype), ("device", device)) if each)
    if tensor.numel() == 0:
        return f"torch.empty({literal(tuple(tensor.shape))}{options})"
    return f"torch.tensor({literal(tensor.tolist())}{options})"


def literal(value: Any) -> str:
    if isinstance(value, enum.Enum) or hasattr(type(value), "__members__"):
        if name_of(type(value)) and str(value.name).isidentifier():
            return f"{name_of(type(value))}.{value.name}"
    elif value is None or value is ... or isinstance(value, (bool, torch.dtype, torch.layout, torch.memory_format)):
        return "..." if value is ... else str(value)
    elif isinstance(value, torch.qscheme) or (type(value) is int and abs(value) < 10**7):
        return str(value)
    elif isinstance(value, float):
        return number(float(value))
    elif type(value) is complex and math.isfinite(abs(value)):
        return f"{number(value.real)} {'-' if value.imag < 0 else '+'} {number(abs(value.imag))}j"
    elif type(value) is str and not TRANSIENT.search(value):
        return json.dumps(value)
    elif type(value) is bytes and len(value) < 40:
        return "b" + json.dumps(value.decode()) if re.fullmatch(rb"[ -~]*", value) else repr(value)
    elif type(value) in (tuple, torch.Size):
        return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
    elif type(value) is list:
        return f"[{', '.join(map(literal, value))}]"
    elif type(value) is set:
        return f"{{{', '.join(sorted(map(literal, value)))}}}" if value else "set()"
    elif type(value) is dict:
        return f"{{{', '.join(f'{literal(key)}: {literal(each)}' for key, each in value.items())}}}"
    elif isinstance(value, (torch._ops.OpOverload, torch._ops.OpOverloadPacket)):
        return f"torch.ops.{value}"
    elif type(value) is slice:
        return f"slice{literal((value.start, value.stop, value.step))}"
    elif callable(value) and (name := name_of(value)):
        return name
    raise Unwritable


def short_literal(value: Any, limit: int = 160) -> str | None:
    try:
        text = literal(value)
    except (Unwritable, RecursionError):
        return None
    return text if len(text) <= limit else None


def error_pattern(error: BaseException) -> str | None:
    """The first words of a message, up to anything that names a device, a kernel or a place."""
    message = str(error.args[0] if isinstance(error, KeyError) and error.args else error).strip().partition("\n")[0]
    message = re.sub(r"^[\w.]+(\(\))? ?: ", "", message)
    words: list[str] = []
    for word in message.split(" "):
        if (
            len(" ".join([*words, word])) > 56
            or TRANSIENT.search(word)
            or re.search(r'(?i)cpu|\bnpu|cuda|["\\<]', word)
        ):
            break
        words.append(word)
    text = " ".join(words).rstrip(" .,:;([")
    if len(text) < 4 or not (text.isascii() and text.isprintable()):
        return None
    pattern = re.sub(r"[][(){}*+?|^$]", r"\\\g<0>", text)
    return f'"{pattern}"' if pattern == text else f'r"{pattern}"'
