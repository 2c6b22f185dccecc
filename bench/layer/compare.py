#!/usr/bin/env python3
"""Times OpenCL calls with no layer, under `cllife watch` and under another layer, in turns, and prints a table."""

import argparse
import collections
import os
import pathlib
import statistics
import subprocess
import sys

Setups = dict[str, tuple[list[str], dict[str, str]]]


def output_of(command: list[str], variables: dict[str, str]) -> str:
    environment = {"OCL_ICD_VENDORS": "pocl.icd", **os.environ, **variables}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{command[0]} ended with status {result.returncode}:\n{result.stderr}")
    return result.stdout


def print_times(setups: Setups, runs: int) -> None:
    times: dict[tuple[str, str], dict[str, list[float]]]
    times = collections.defaultdict(lambda: collections.defaultdict(list))
    for _ in range(runs):
        for name, (command, variables) in setups.items():
            for line in output_of(command, variables).splitlines():
                if line.count("\t") == 2:
                    row, threads, nanoseconds = line.split("\t")
                    times[row, threads][name].append(float(nanoseconds))
    columns = ["ns", "threads", *setups, "cllife / no layer"]
    if "peer" in setups:
        columns.append("added by cllife / by peer")
    print("| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")
    for (row, threads), samples in times.items():
        median = {name: statistics.median(values) for name, values in samples.items()}
        base = median["no layer"]
        cells = [row, threads, *(f"{value:.1f}" for value in median.values()), f"{median['cllife'] / base:.2f}"]
        if "peer" in median:
            added = median["peer"] - base
            cells.append(f"{(median['cllife'] - base) / added:.2f}" if added > base / 4 else "the peer adds little")
        print("| " + " | ".join(cells) + " |")


def print_memory(setups: Setups) -> None:
    print("\n| resident kB after | 1 million pairs | 10 million pairs |\n|---|---|---|")
    for name, (command, variables) in setups.items():
        sizes = [line for line in output_of([*command, "memory"], variables).splitlines() if line.isdigit()]
        print(f"| {name} | {sizes[0]} | {sizes[-1]} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=pathlib.Path, default="build", help="the build folder")
    parser.add_argument("--peer", type=pathlib.Path, help="the library of a layer to compare with")
    parser.add_argument("--runs", type=int, default=7, help="how many runs to take the median of")
    arguments = parser.parse_args()
    bench = [str(arguments.build / "bin" / "layer_bench")]
    watched = [str(arguments.build / "bin" / "cllife"), "watch", "--", *bench]
    setups: Setups = {"no layer": (bench, {}), "cllife": (watched, {})}
    if arguments.peer:
        setups["peer"] = (bench, {"OPENCL_LAYERS": str(arguments.peer.resolve(strict=True))})
    print_times(setups, arguments.runs)
    print_memory(setups)


main()
