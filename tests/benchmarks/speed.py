"""Times label-audit and its peers as whole processes, side by side: `python -m tests.benchmarks.speed [CASE...]`."""

import argparse
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

DENSE_PEERS = ("polars-ds", "rapidstats", "DuckDB", "scikit-learn")
EXTRAS = ("with slices", "with a baseline", "tune", "with auto", "and publish", "with live tags")
ADVICE = "with advice"
CASES = {
    "small": (52_000, 8, DENSE_PEERS),
    "tall": (10_000_000, 8, (*EXTRAS, *DENSE_PEERS)),
    "wide": (100_000, 1_000, (*EXTRAS, *DENSE_PEERS)),
    "sparse": (1_000_000, 30_000, (ADVICE, "scikit-learn, sparse")),
    "huge": (100_000_000, 8, ()),
}
OURS = "label-audit"
OWN_RUNS = (OURS, ADVICE, *EXTRAS)


def make(case, folder):
    from tests.benchmarks import corpora

    items, labels, others = CASES[case]
    folder.mkdir(parents=True, exist_ok=True)
    if case == "sparse":
        corpora.write_sparse(folder, items, labels)
    else:
        corpora.write_dense(folder, items, labels, with_extras=EXTRAS[0] in others)


def command_of(name, folder, reports):
    ours = [sys.executable, "-m", "flows.cli"]
    configs = {
        OURS: "audit.toml",
        "with slices": "slices.toml",
        "with a baseline": "baseline.toml",
        "with auto": "auto.toml",
        "and publish": "publish.toml",
        "with live tags": "publish.toml",
        ADVICE: "advice.toml",
    }
    if name in configs:
        return [*ours, "run", str(folder / configs[name]), "--no-prefect", "--reports", reports]
    if name == "tune":
        return [*ours, "tune", str(folder / "audit.toml")]
    return [sys.executable, str(Path(__file__).with_name("peers.py")), name, str(folder)]


def measure(name, folder):
    """The seconds, the peak memory in MiB, and the total tp, fp and fn."""
    with (
        tempfile.TemporaryDirectory() as reports,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
    ):
        command = command_of(name, folder, reports)
        for published in folder.glob("*tags.parquet*"):
            published.unlink()
        if name == "with live tags":
            subprocess.run(command, capture_output=True, check=True)
            command.append("--no-publish")
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        if process.returncode not in ((0, 1, 3) if name in OWN_RUNS else (0,)):
            errors.seek(0)
            sys.exit(f"{name} ended with the code {process.returncode}:\n{errors.read().decode()}")
        output.seek(0)
        counts = None
        if name not in OWN_RUNS:
            counts = json.loads(output.read().splitlines()[-1])
        for path in Path(reports).glob("*/latest.json"):
            counts = in_a_process_of_its_own(micro_counts, path)
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), counts


def micro_counts(path):
    micro = json.loads(path.read_bytes())["micro"]
    return [micro["tp"], micro["fp"], micro["fn"]]


def in_a_process_of_its_own(action, *arguments):
    """A child's peak memory starts from its parent's, so this process must stay small."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(action, arguments)


def compare(case, folder, repeats, skipped):
    items, labels, others = CASES[case]
    if not (folder / "audit.toml").exists():
        in_a_process_of_its_own(make, case, folder)
    runs = defaultdict(list)
    for turn in range(repeats):  # in turns, so that a busy moment hurts all alike
        for name in (OURS, *others):
            is_hopeless = turn and name not in OWN_RUNS and runs[name] and runs[name][0][0] > 40
            if name not in skipped and not is_hopeless:
                runs[name].append(measure(name, folder))
    counts = {name: results[0][2] for name, results in runs.items() if results and results[0][2]}
    counts.pop("with auto", None)  # whose cut-offs differ
    if any(found != counts[OURS] for found in counts.values()):
        sys.exit(f"The counts disagree: {counts}")

    print(f"\n{items:,} x {labels:,}: tp, fp, fn = {counts[OURS]} in {len(counts)} of the runs below that count them")
    print(f"{'':22}{'seconds':>9}{'range':>16}{'of ours':>9}{'MiB':>8}{'runs':>6}")
    ours = statistics.median(seconds for seconds, _, _ in runs[OURS])
    for name, results in runs.items():
        if results:
            times, peak = [seconds for seconds, _, _ in results], max(peak for _, peak, _ in results)
            median, spread = statistics.median(times), f"{min(times):.2f}-{max(times):.2f}"
            print(f"{name:22}{median:9.2f}{spread:>16}{median / ours:8.2f}x{peak:8,.0f}{len(times):6}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; default: all")
    parser.add_argument("--data", type=Path, default=Path("benchmark-data"), help="where the corpora are made and kept")
    parser.add_argument("--repeats", type=int, default=3, help="a peer that needs over 40 seconds runs once")
    parser.add_argument("--skip", nargs="*", default=[], metavar="NAME", help="peers to leave out")
    options = parser.parse_args()
    for case in options.cases or CASES:
        compare(case, options.data / case, options.repeats, options.skip)


if __name__ == "__main__":
    main()
