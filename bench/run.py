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
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BIN = ROOT / "build/bin"
PARTS = ROOT / "build/lib/cllife"
FAULT_DRIVER = PARTS / "libcllife_fault_driver.so"
INSTRUMENTED_DRIVER = PARTS / "libcllife_fault_driver_instrumented.so"
POCL = {"OCL_ICD_VENDORS": "pocl.icd"}


def timed(*command: object, env: dict[str, str] | None = None) -> tuple[str, float, int]:
    """A command's output, seconds and peak megabytes."""
    start = time.monotonic()
    child = subprocess.Popen([str(word) for word in command], env=os.environ | (env or {}), text=True,
                             stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    output = child.stdout.read() if child.stdout else ""
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 1, 3):
        sys.exit(f"{command} failed:\n{output}")
    return output, time.monotonic() - start, usage.ru_maxrss // 1024


def campaign(*options: object, env: dict[str, str] | None = None) -> tuple[dict[str, Any], float]:
    with tempfile.TemporaryDirectory() as scratch:
        out = options[options.index("--out") + 1] if "--out" in options else scratch
        _, seconds, _ = timed(BIN / "cllife", "fuzz", *options, *["--out", out] * (out is scratch), env=env)
        return json.loads((Path(str(out)) / "summary.json").read_text()), seconds


def peer_rates(peer: str, seconds: int) -> tuple[float, float]:
    """Calls and inputs a second of another libFuzzer target. A loader layer counts its calls."""
    output, took, _ = timed(peer, f"-max_total_time={seconds}", "-len_control=0",
                            env=POCL | {"OPENCL_LAYERS": str(PARTS / "libcllife-bench-count.so")})
    calls, runs = (int(re.findall(pattern, output)[-1]) for pattern in (r"calls: (\d+)", r"Done (\d+) runs"))
    return calls / took, runs / took


def throughput(given: argparse.Namespace) -> None:
    """Each round runs all in turn, so that a change in the machine's speed hits all alike."""
    rates: dict[str, list[tuple[float, ...]]] = defaultdict(list)
    for seed in range(1, given.rounds + 1):
        rates["bare loop"].append((float(timed(BIN / "cllife-bench-bare", env=POCL)[0]),))
        if given.peer:
            rates["peer"].append(peer_rates(given.peer, given.seconds // 2))
        for jobs in (1, 2):
            summary, _ = campaign("--driver", "pocl", "--jobs", jobs, "--time", given.seconds, "--seed", seed)
            rates[f"{jobs} job(s)"].append((summary["calls"] / summary["seconds"], summary["executions"] / summary["seconds"],
                                            1 - summary["searching"] / summary["seconds"] / jobs))
    earlier: dict[str, float] = {}
    for name, rounds in rates.items():
        calls, *rest = (statistics.median(column) for column in zip(*rounds))
        parts = [f"{calls:,.0f} calls/s (from {min(rounds)[0]:,.0f} to {max(rounds)[0]:,.0f})"]
        parts += [f"{calls / rate:.2f} of {other}" for other, rate in earlier.items()]
        parts += [form.format(value) for form, value in zip(("{:,.0f} programs/s", "{:.0%} lost"), rest)]
        print(f"{name}: {', '.join(parts)}")
        earlier[name] = calls


@dataclass
class Hunt:
    """One search for one planted fault."""

    fault: str
    blind: bool
    found: bool
    programs: int
    until_seen: float
    until_confirmed: float


def hunt(fault: str, seed: int, blind: bool, *options: object) -> Hunt:
    rule = fault.split("/")[0]
    driver, limit = (INSTRUMENTED_DRIVER, 180) if fault == "crash/eight-calls" else (FAULT_DRIVER, 60)
    summary, seconds = campaign("--driver", driver, "--fresh", "--jobs", 1, "--time", limit, "--seed", seed,
                                "--until", rule, *["--blind"] * blind, *options, env={"CLLIFE_FAULT": fault})
    times = [finding["found_at"] for finding in summary["findings"] if finding["rule"] == rule and finding["new"]]
    return Hunt(fault, blind, bool(times), summary["executions"], min(times, default=summary["seconds"]), seconds)


def fault_names(given: argparse.Namespace) -> list[str]:
    return list(given.fault or re.findall(r'"([a-z/-]+)",', (ROOT / "tests/fault_driver/faults.hpp").read_text()))


def faults(given: argparse.Namespace) -> None:
    names = fault_names(given)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        hunts = list(pool.map(lambda job: hunt(*job), product(names, range(1, given.seeds + 1), (False, True))))

    def mean(chosen: list[Hunt], blind: bool, measure: str) -> float:
        return statistics.geometric_mean(getattr(one, measure) for one in chosen if one.blind == blind)

    print("Geometric means, with feedback / blind:")
    for name in [*names, "all"]:
        chosen = [one for one in hunts if name in (one.fault, "all")]
        print(f"{name:30} found {sum(one.found for one in chosen)} of {len(chosen)}", *(
            f"{measure} {mean(chosen, False, measure):.{digits}f} / {mean(chosen, True, measure):.{digits}f}"
            for measure, digits in (("programs", 0), ("until_seen", 3), ("until_confirmed", 2))), sep="; ")


def accepted(given: argparse.Namespace) -> None:
    """Whether each planted fault is still news once the findings of all the others have been accepted."""
    names = fault_names(given)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        folders = {name: Path(scratch) / name.replace("/", "_") for name in names}
        list(pool.map(lambda name: hunt(name, 1, False, "--out", folders[name]), names))

        def is_news(name: str) -> bool:
            known = folders[name].with_suffix(".toml")
            timed(BIN / "cllife", "accept", *(folders[other] for other in names if other != name), "--known", known)
            return hunt(name, 2, False, "--known", known).found

        for name, news in zip(names, pool.map(is_news, names)):
            print(f"{name:40} {'new' if news else 'NOT REPORTED'}", flush=True)


def bugs(given: argparse.Namespace) -> None:
    """Distinct findings on a real driver against time, with the usual mix of schedules and with each alone."""
    moments = [given.seconds / part for part in (8, 4, 2, 1)]
    print("Median findings after", ", ".join(f"{moment:.0f} s" for moment in moments))
    for schedule in ("any", "parallel", "host_first", "seeded"):
        rounds = [campaign("--driver", given.driver, "--fresh", "--time", given.seconds, "--seed", seed,
                           env={"CLLIFE_SCHEDULE": schedule})[0]["findings"] for seed in range(1, given.rounds + 1)]
        counts = (statistics.median(sum(one["found_at"] <= moment for one in found) for found in rounds) for moment in moments)
        print(f"{schedule:10}", *(f"{count:5g}" for count in counts))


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
    parts = {part.__name__: part for part in (throughput, faults, accepted, bugs, oracle, commands, layer)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)} (default: all)")
    parser.add_argument("--seconds", type=int, default=60, help="of each campaign for throughput and bugs")
    parser.add_argument("--rounds", type=int, default=3, help="for throughput and bugs")
    parser.add_argument("--driver", default="pocl", help="for bugs")
    parser.add_argument("--seeds", type=int, default=10, help="for each fault")
    parser.add_argument("--fault", action="append", help="search only for this one; may be repeated")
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
