"""Runs each of many scripts as `python FILE` would, in a fork of this process, and prints how each ended.

Its argument is a JSON file of {name: source}. Loading PyTorch takes seconds, so it is done once.
"""
import json
import os
import sys
import traceback
from pathlib import Path
from types import ModuleType

import torch._dynamo  # PyTorch's TestCase loads it for each test
from torch.testing._internal import common_utils


def exit_code_of(script: Path) -> int:
    sys.argv = [str(script)]
    # run_tests() looks for classes in the `__main__` that its module imported.
    main = sys.modules["__main__"] = common_utils.__main__ = ModuleType("__main__")
    main.__file__ = str(script)
    try:
        exec(compile(script.read_bytes(), script, "exec"), vars(main))
    except SystemExit as stop:
        return int(stop.code or 0)
    except Exception:
        traceback.print_exc()
        return 1
    return 0


if __name__ == "__main__":
    sources = Path(sys.argv[1])
    outcomes = {}
    for index, (name, source) in enumerate(json.loads(sources.read_text(encoding="utf-8")).items()):
        script, log = sources.with_name(f"test_{index}.py"), sources.with_name(f"{index}.log")
        script.write_text(source, encoding="utf-8")
        child = os.fork()
        if child == 0:
            output = os.open(log, os.O_WRONLY | os.O_CREAT)
            os.dup2(output, 1)
            os.dup2(output, 2)
            code = exit_code_of(script)
            sys.stdout.flush()
            os._exit(code)  # Tearing PyTorch down takes longer than the script.
        status = os.waitpid(child, 0)[1]
        outcomes[name] = {"exitCode": os.waitstatus_to_exitcode(status), "output": log.read_text(encoding="utf-8")}
    print(json.dumps(outcomes))
