#!/usr/bin/env python3
"""Runs the `console` blocks of a page of the manual: run_guide.py PAGE.md BUILD_FOLDER

All blocks of a page run in order in one bash. It starts in an empty folder with links to the checkout's `corpus` and
`build`, and has `cllife` on its PATH. Blocks of any other language are not run.

- A line that starts with `$ ` is a command. It goes on in the next line after a backslash.
- `$ cat FILE`, where there is no such file yet, makes the file from the lines that follow.
- Otherwise those lines must be in the command's output, in that order, though others may come between them. `...`
  stands for any text, a number for any number, and a space for any spaces.
- A command exits 0, or 1 if it shows output. `$ echo $?` after it shows, exactly, any other status.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Step:
    line: int
    command: str
    shown: list[str] = field(default_factory=list)


def steps_of(page: str) -> list[Step]:
    steps: list[Step] = []
    inside = False
    for number, line in enumerate(page.splitlines(), 1):
        if line.startswith("```"):
            inside = line == "```console"
        elif not inside:
            continue
        elif steps and steps[-1].command.endswith("\\"):
            steps[-1].command += "\n" + line
        elif line.startswith("$ "):
            steps.append(Step(number, line[2:]))
        else:
            steps[-1].shown.append(line)
    return steps


def script_of(steps: list[Step], results: Path) -> str:
    lines = ["status=0"]
    for step in steps:
        if file := re.fullmatch(r"cat ([\w./-]+)", step.command):
            lines.append(f"[ -e {file[1]} ] || printf '%s\\n' {shlex.join(step.shown)} >{file[1]}")
        result = results / str(step.line)
        lines.append(f"(exit $status); {{ {step.command}\n}} >{result}.out 2>&1; status=$?; echo $status >{result}.status")
    return "\n".join(lines)


def pattern_of(shown: str) -> str:
    def part(token: str) -> str:
        if token == "...":
            return ".*"
        if token.isspace():
            return r"\s*"
        return r"(0x[0-9a-f]+|\d[\d,]*)" if re.fullmatch(r"0x[0-9a-f]+|\d+", token) else re.escape(token)

    return "".join(map(part, re.findall(r"\.\.\.|\s+|0x[0-9a-f]+|\d+|.", shown.strip())))


def complaint(step: Step, output: str, status: int, status_is_shown: bool) -> str:
    if step.command == "echo $?":
        return "" if output.split() == step.shown else "another status is shown"
    if status > (1 if step.shown else 0) and not status_is_shown:
        return f"it exits {status}"
    lines = iter(output.splitlines())
    for shown in step.shown:
        if shown.strip() not in ("", "...") and not any(re.fullmatch(pattern_of(shown), line.strip()) for line in lines):
            return f"its output lacks: {shown}"
    return ""


def main(page: Path, build: Path) -> int:
    steps = steps_of(page.read_text())
    if not steps:
        print(f"{page}: it has no console block")
        return 1
    with tempfile.TemporaryDirectory(prefix="cllife-guide-") as scratch:
        results, work = Path(scratch), Path(scratch, "work")
        work.mkdir()
        (work / "build").symlink_to(build)
        (work / "corpus").symlink_to(build / "share/cllife")
        environment = {**os.environ, "PATH": f"{build / 'bin'}:{os.environ['PATH']}"}
        script = script_of(steps, results)
        subprocess.run(["bash", "-c", script], cwd=work, env=environment, stdin=subprocess.DEVNULL, check=True)
        failures = 0
        for step, following in zip(steps, [*steps[1:], Step(0, "")]):
            output = (results / f"{step.line}.out").read_text(errors="replace")
            status = int((results / f"{step.line}.status").read_text())
            if why := complaint(step, output, status, following.command == "echo $?"):
                print(f"{page}:{step.line}: {why}\n$ {step.command}\n{output}")
                failures += 1
    print(f"{page}: {len(steps) - failures} of {len(steps)} commands do as shown")
    return int(failures != 0)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2]).resolve()))
