# SPDX-License-Identifier: BSD-3-Clause
"""Times a recorded begin/end pair against two reads of the CPU's counter."""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

RUNS = 7


def json_of(*command: object) -> Any:
    words = [str(word) for word in command]
    return json.loads(subprocess.run(words, check=True, capture_output=True).stdout)


def main() -> None:
    build = Path(sys.argv[1])
    seatrace = build / "bin/seatrace"
    runs = []
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace")
        for _ in range(RUNS):
            run = json_of(seatrace, "record", "-o", trace, "--", build / "bench/pairs")
            info = json_of(seatrace, "info", "--json", trace)
            if info["itt_events"] != 2 * run["pairs"] or info["lost_events"]:
                sys.exit(f"the trace is not whole: {info}")
            runs.append(run)
    pair = statistics.median(run["pair_ns"] for run in runs)
    floor = statistics.median(run["floor_ns"] for run in runs)
    print(f"a pair: {pair:.1f} ns; the floor: {floor:.1f} ns; ratio {pair / floor:.2f}")


if __name__ == "__main__":
    main()
