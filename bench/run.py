#!/usr/bin/env python3
"""Times cllife through its command line. Needs the build of `./run test`. Compare ratios from one run."""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / "build/bin"
FAULT_DRIVER = ROOT / "build/lib/cllife/libcllife_fault_driver.so"
POCL = {"OCL_ICD_VENDORS": "pocl.icd"}


def timed(*command: object, env: dict[str, str] | None = None) -> tuple[str, float, int]:
    """A command's output, seconds and peak megabytes."""
    start = time.monotonic()
    child = subprocess.Popen([str(word) for word in command], env=os.environ | (env or {}), text=True,
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    output = child.stdout.read() if child.stdout else ""
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{command} failed:\n{output}")
    return output, time.monotonic() - start, usage.ru_maxrss // 1024


def campaign(*options: object, env: dict[str, str] | None = None) -> tuple[dict[str, Any], float]:
    with tempfile.TemporaryDirectory() as out:
        _, seconds, _ = timed(BIN / "cllife", "fuzz", "--out", out, *options, env=env)
        return json.loads((Path(out) / "summary.json").read_text()), seconds


def throughput(given: argparse.Namespace) -> None:
    bare = float(timed(BIN / "cllife-bench-bare", env=POCL)[0])
    print(f"bare loop: {bare:,.0f} calls/s")
    for jobs in (1, 2):
        summary, _ = campaign("--driver", "pocl", "--jobs", jobs, "--time", given.seconds, "--seed", jobs)
        calls = summary["calls"] / summary["seconds"]
        print(f"{jobs} job(s): {calls:,.0f} calls/s ({calls / bare:.2f} of the bare loop), "
              f"{summary['executions'] / summary['seconds']:,.0f} programs/s, {summary['restarts']} restarts")
    if given.peer:
        output, seconds, _ = timed(given.peer, f"-max_total_time={given.seconds}", "-len_control=0", env=POCL)
        runs = int(re.findall(r"(?:Done |#)(\d+)", output)[-1])
        print(f"peer: {runs / seconds:,.0f} inputs/s")


def faults(given: argparse.Namespace) -> None:
    names = re.findall(r'"([a-z-]+)",', (ROOT / "tests/fault_driver/faults.hpp").read_text())
    modes: list[list[str]] = [[], ["--blind"]] if given.blind else [[]]
    for mode in modes:
        results = []
        for name in names:
            for seed in range(1, given.seeds + 1):
                summary, seconds = campaign("--driver", FAULT_DRIVER, "--fresh", "--jobs", 1, "--time", 60, "--seed", seed,
                                            "--until", name, *mode, env={"CLLIFE_FAULT": name})
                found = any(finding["rule"] == name for finding in summary["findings"])
                results.append((seconds, summary["executions"], found, name))
        slowest = max(results)
        print(f"{'blind' if mode else 'feedback'}: {sum(r[2] for r in results)} of {len(results)} found; until minimized "
              f"and confirmed, median {statistics.median(r[0] for r in results):.2f} s, slowest {slowest[0]:.1f} s "
              f"({slowest[3]}); geometric mean {statistics.geometric_mean(r[1] for r in results):.0f} programs")


def oracle(_given: argparse.Namespace) -> None:
    sizes: list[tuple[int, list[str]]] = [(10**5, []), (10**6, []), (10**7, []), (10**7, ["broken"])]
    with tempfile.NamedTemporaryFile() as trace:
        for records, broken in sizes:
            in_memory = float(timed(BIN / "cllife-bench-oracle", records, trace.name, *broken)[0])
            _, seconds, megabytes = timed(BIN / "cllife", "check", trace.name)
            print(f"{records:>10,} records{', one violation' * len(broken)}: {in_memory:,.0f}/s in memory; "
                  f"check {seconds:.2f} s, {records / seconds:,.0f}/s, {megabytes} MB")


def commands(_: argparse.Namespace) -> None:
    program = ROOT / "corpus/litmus/rules/sub-buffer-destructor-comes-first.life"
    for words, repeats in ((["run", str(program)], 9), (["allowed", str(program)], 9), (["litmus"], 3)):
        print(f"{words[0]}: {statistics.median(timed(BIN / 'cllife', *words)[1] for _ in range(repeats)):.2f} s")


def layer(given: argparse.Namespace) -> None:
    peer = ["--peer", given.peer_layer] if given.peer_layer else []
    print(timed(ROOT / "bench/layer/compare.py", "--build", ROOT / "build", *peer)[0])


def main() -> None:
    parts = {part.__name__: part for part in (throughput, faults, oracle, commands, layer)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)} (default: all)")
    parser.add_argument("--seconds", type=int, default=30, help="of each campaign for throughput")
    parser.add_argument("--seeds", type=int, default=3, help="for each fault")
    parser.add_argument("--blind", action="store_true", help="also search for the faults with no feedback")
    parser.add_argument("--peer", help="another libFuzzer target for OpenCL")
    parser.add_argument("--peer-layer", help="another loader layer")
    given = parser.parse_args()
    for name in given.parts or parts:
        if name not in parts:
            parser.error(f"there is no part {name}")
        print(f"== {name}", flush=True)
        parts[name](given)


if __name__ == "__main__":
    main()
