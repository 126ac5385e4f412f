import { readFileSync } from "node:fs";

/** A test file that starts a child in a session of its own, as torchrun does, prints both ids and then hangs. */
export const hangingTest = `import os, subprocess, sys, time, unittest

class TestHang(unittest.TestCase):
    def test_hang(self):
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"], start_new_session=True)
        print(f"pids {os.getpid()} {child.pid} end")
        time.sleep(120)

unittest.main()
`;

export function pidsIn(output: string): number[] {
  return /pids (\d+) (\d+) end/.exec(output)?.slice(1).map(Number) ?? [];
}

/** A zombie has ended: in a container, nothing may be there to reap it. */
export function isRunning(pid: number): boolean {
  try {
    return !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, "utf8"));
  } catch {
    return false;
  }
}
