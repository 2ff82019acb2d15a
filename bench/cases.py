"""What is measured. Each case yields rows."""
import dataclasses
import json
import math
import os
import pathlib
import re
import shlex
import statistics
import sys
from typing import Callable, Iterator, Optional

from machine import KIT, Machine, Run, median

MIB, GIB = 2**20, 2**30


@dataclasses.dataclass
class Row:
    """`value` is set against `reference`; their ratio is to be at most `limit`, or at least it."""

    what: str
    unit: str
    value: float
    against: str
    reference: float
    limit: Optional[float] = None
    at_least: bool = False

    @property
    def ratio(self) -> float:
        return self.value / self.reference

    @property
    def is_met(self) -> bool:
        if self.limit is None:
            return True
        return self.ratio >= self.limit if self.at_least else self.ratio <= self.limit


def table_sizes(gib: int) -> tuple[int, int]:
    """Of the table, and of what each launch changes."""
    return gib * GIB, gib * 2**27 // 100 * 8


def record_all(machine: Machine, workload: str) -> list[list[Run]]:
    return machine.repeat(
        lambda: machine.plain(workload), lambda: machine.recorded(workload, launches="all")
    )


def recording_rows(machine: Machine, workload: str, distinct: int, live: int,
                   process_limit: Optional[float] = None) -> Iterator[Row]:
    plain, recorded = record_all(machine, workload)
    floor = machine.floor(distinct, live, 2 * int(workload.split()[-1]))
    yield Row(f"`{workload}`, all launches", "s", median(recorded, "all_s"), "floor", floor,
              2 if machine.backend == "host" else 1.4)
    extra = statistics.median(new.seconds - old.seconds for old, new in zip(plain, recorded))
    yield Row(f"`{workload}`, added to the whole process", "s", extra, "floor", floor,
              process_limit)
    yield Row(f"`{workload}`, disk", "B", machine.disk(), "distinct bytes", distinct, 1.05)


def table(machine: Machine) -> Iterator[Row]:
    gib = 1 if machine.backend == "host" else 2
    size, changed = table_sizes(gib)
    yield from recording_rows(machine, f"table {gib} 5", size + 5 * changed, size + changed)


def upstream(machine: Machine) -> Iterator[Row]:
    workload = "peer-table 2 5"
    if not machine.has(workload):
        print("upstream: skipped, since bench/run was given no --peer", file=sys.stderr)
        return
    theirs, ours = machine.repeat(
        lambda: machine.upstream(workload),
        lambda: machine.recorded(workload, launches="all"),
        times=3,
    )
    yield Row("`table 2 5` under LLVM 23's recorder", "s", median(theirs, "all_s"), "omp-rr",
              median(ours, "all_s"), 50, at_least=True)


def later_launches(machine: Machine) -> Iterator[Row]:
    size, changed = table_sizes(8)
    [runs] = machine.repeat(lambda: machine.recorded("table 8 50", launches="all"), times=3)
    each = statistics.median((run.figure("all_s") - run.figure("first_s")) / 49 for run in runs)
    yield Row("`table 8 50`, each launch after the first", "s", each, "floor",
              machine.floor(changed, size + changed, 2), 2)


def stencil(machine: Machine) -> Iterator[Row]:
    yield from recording_rows(machine, "stencil 2 5", 6 * GIB, 2 * GIB, process_limit=1.7)


def tiny(machine: Machine) -> Iterator[Row]:
    # On one CPU: waking a thread on another takes up to twice as long from one run to the next.
    cpus = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cpus)})
    try:
        plain, skipped = machine.repeat(
            lambda: machine.plain("tiny 100000"),
            lambda: machine.recorded("tiny 100000", launches="100001"),
            times=max(11, machine.repetitions),  # runs differ by as much as the target allows
        )
    finally:
        os.sched_setaffinity(0, cpus)
    yield Row("`tiny 100000`, no launch selected", "s", median(skipped, "all_s"), "unrecorded",
              median(plain, "all_s"), 1.03)
    costs = {}
    for count in (1000, 10000):
        [runs] = machine.repeat(lambda: machine.recorded(f"tiny {count}", launches="all"), times=3)
        costs[count] = median(runs, "all_s") / count, machine.disk() / count
    for index, (what, unit) in enumerate([("time", "s"), ("disk", "B")]):
        yield Row(f"`tiny 10000`, {what} per launch", unit, costs[10000][index], "`tiny 1000`",
                  costs[1000][index], 1.1)


def churn(machine: Machine) -> Iterator[Row]:
    plain, recorded = machine.repeat(
        lambda: machine.plain("churn 1024 200"), lambda: machine.recorded("churn 1024 200")
    )
    yield Row("`churn 1024 200`", "s", median(recorded, "all_s"), "unrecorded",
              median(plain, "all_s"), 1)


def islands(machine: Machine) -> Iterator[Row]:
    [runs] = machine.repeat(
        lambda: machine.recorded("islands 512", kernel="probe", scope="reachable"), times=3
    )
    machine.tool("omp-rr", "verify", machine.recording)
    what = "`islands 512`, `probe`, reachable scope"
    yield Row(what, "s", median(runs, "all_s"), "target", 0.1, 1)
    yield Row(f"{what}, disk", "B", machine.disk(), "target", 70e6, 1)


def replay(machine: Machine) -> Iterator[Row]:
    machine.recorded("table 2 5", launches="3")

    def verify(count: int) -> Run:
        flags = ["--verify", f"--repetitions={count}"]
        return machine.tool("llvm-omp-kernel-replay", *flags, machine.launches()[0])

    start, once, many = machine.repeat(
        lambda: machine.tool("floor", machine.backend, "free"),
        lambda: verify(1),
        lambda: verify(1001),
    )
    yield Row("replay and verify a `table 2 5` launch, whole process", "s", median(once),
              "driver start-up + 0.4 s", median(start) + 0.4, 1)
    yield Row("verified repetitions a second", "", 1000 / (median(many) - median(once)), "target",
              500, 1, at_least=True)
    times = [int(ns) * 1e-9 for ns in re.findall(r"Replay time \(\d+\): (\d+)", many[-1].output)]
    trace = machine.recording / "trace"  # of many launches, since single ones vary by 40%
    machine.tool("omp-rr", "profile", "--trace", trace, "--", *machine.command("table 2 200"))
    events = json.loads(trace.read_text())["traceEvents"]
    in_program = statistics.median(event["dur"] for event in events if "dur" in event) * 1e-6
    row = Row("the kernel's time in a replay", "s", statistics.median(times), "in the program",
              in_program, 1.05)
    yield row if row.ratio >= 1 else dataclasses.replace(row, limit=0.95, at_least=True)


def whole_runs(machine: Machine) -> Iterator[Row]:
    def verify() -> Run:
        return machine.tool("omp-rr", "verify", machine.recording)

    machine.recorded("solver 1024 1000", launches="all")
    packs = sorted(machine.recording.glob("store/*.pack"))
    runs, floors = machine.repeat(
        verify, lambda: machine.tool("floor", machine.backend, "load", *packs), times=3
    )
    yield Row(f"verify `solver 1024 1000`, all launches, {machine.disk() / 1e9:.0f} GB", "s",
              median(runs), "floor", median(floors), 2)
    machine.recorded("tiny 10000", launches="all")
    [runs] = machine.repeat(verify, times=3)
    yield Row("verify `tiny 10000`, all launches, per launch", "s", median(runs) / 10000, "target",
              0.5e-3, 1)


def journal(machine: Machine) -> Iterator[Row]:
    workload = "solver 1024 33334"
    plain, recorded = machine.repeat(
        lambda: machine.plain(workload), lambda: machine.recorded(workload, journal="1"), times=3
    )
    yield Row(f"`{workload}`, journal", "s", median(recorded), "unrecorded", median(plain), 1.1)
    yield Row(f"`{workload}`, journal, disk", "B", machine.disk(), "target", 300e6, 1)
    [runs] = machine.repeat(lambda: machine.tool("omp-rr", "verify", machine.recording), times=3)
    yield Row("verify that journal", "s", median(runs), "unrecorded", median(plain), 1)

    short = machine.recorded("solver 1024 3334", journal="1")
    yield Row(f"`{workload}`, journal, peak memory", "B", recorded[-1].peak_bytes,
              "a tenth of the launches", short.peak_bytes, 1.05)

    machine.recorded(f"{workload} 30000", journal="1")
    [runs] = machine.repeat(
        lambda: machine.tool("omp-rr", "find", "--nan", "--json", machine.recording), times=3
    )
    found = json.loads(runs[0].output)
    launch = found["launch"]
    if (launch["function"], launch["number"], found["path"]) != ("descend", 30000, "x[1025]"):
        raise RuntimeError(f"find gave a wrong answer: {found}")
    yield Row("find a NaN in launch 89,999 of it", "s", median(runs), "unrecorded", median(plain),
              1.5)

    stretches = json.loads(machine.tool("omp-rr", "verify", "--json", machine.recording).output)
    longest = max(stretches["stretches"], key=lambda stretch: int(stretch["launches"]))
    words = ["extract", machine.recording, "--sequence", longest["last_sequence"], "-o", "out"]
    [runs] = machine.repeat(lambda: machine.tool("omp-rr", *words), times=3)
    yield Row("extract the launch that is furthest from its keyframe", "s", median(runs), "target",
              5, 1)


def journal_of(command: str) -> Callable[[Machine], Iterator[Row]]:
    """The case for a program of the user's, which runs in the current folder."""
    words, here = shlex.split(command), pathlib.Path.cwd()

    def journaled(machine: Machine) -> Iterator[Row]:
        def record() -> Run:
            machine.discard_recording()
            return machine.run([KIT / "bin/omp-rr", "record", "--journal", "-o", machine.recording,
                                "--", *words], here)

        def tool(*arguments: str) -> Run:
            return machine.tool("omp-rr", *arguments)

        plain, recorded = machine.repeat(lambda: machine.run(words, here), record, times=3)
        yield Row(f"`{command}`, journal", "s", median(recorded), "unrecorded", median(plain), 1.1)
        held, disk = json.loads(tool("check", "--json", ".").output), machine.disk()
        [runs] = machine.repeat(lambda: tool("verify", "."), times=3)
        tool("extract", ".", "--slowest", "-o", "one")
        [slowest] = json.loads(tool("list", "--json", "one").output)["launches"]
        snapshots = math.ceil(median(plain) / 3) * slowest["memory_bytes"]
        yield Row(f"`{command}`, journal, disk", "B", disk, "allowance",
                  2 * held["copied_bytes"] + 200 * held["launches"] + snapshots, 1)
        yield Row(f"verify its {held['launches']:,} launches", "s", median(runs), "unrecorded",
                  median(plain), 1)

    return journaled


def memory(machine: Machine) -> Iterator[Row]:
    report = f"grep VmHWM /proc/$PPID/status | tr '\\t' ' '; {machine.floor_command('free')}"
    for gib in (4, 40):
        workload = f"hold {gib} {shlex.quote(report)}"
        plain, recorded = machine.plain(workload), machine.recorded(workload, kernel="touch")
        peak = [int(run.output.split()[1]) * 1024 for run in (plain, recorded)]
        free = [json.loads(run.output.splitlines()[1])["free"] for run in (plain, recorded)]
        yield Row(f"own host memory, {gib} GiB live", "B", peak[1] - peak[0], "512 MiB + 0.1%",
                  512 * MIB + gib * GIB / 1000, 1)
        yield Row(f"own device memory, {gib} GiB live", "B", free[0] - free[1], "1%",
                  gib * GIB / 100, 1)


def suspend(machine: Machine) -> Iterator[Row]:
    workload = f"suspend 16 {shlex.quote(machine.floor_command('fill', '2G'))}"
    [runs] = machine.repeat(lambda: machine.recorded(workload, launches="none"), times=3)
    for step, rate in (("suspend", "download"), ("resume", "upload")):
        yield Row(f"{step} 16 GiB", "s", median(runs, f"{step}_s"), "pinned copy",
                  16 * GIB / machine.rates[rate])


Case = Callable[[Machine], Iterator[Row]]
HOST_CASES: list[Case] = [table]
GPU_CASES: list[Case] = [table, upstream, later_launches, stencil, tiny, churn, islands, replay,
                         whole_runs, journal, suspend, memory]
