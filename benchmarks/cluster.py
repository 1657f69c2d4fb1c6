"""`--jobs` and a Dask cluster on loopback: the same rows, the gain of a second worker, and memory.

The chat is that of speed.py, as Parquet in files of 250,000 rows. One message in ten is a native
reply, half of them to anywhere in its channel. Times are wall-clock, so run it on an idle machine.
"""

import filecmp
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
from arguments import parse_arguments, ubuntu_logs
from distributed import Client
from speed import write_chat

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from servers import Cluster, wait_until

FILE_ROWS, RUN = 250_000, 10
ANSWERS = ["channel", "id", "reply_to", "addressee_ids", "thread"]
SHAPES = {"one channel": 1, "100 channels, interleaved": 100}


def write_archive(logs, folder, count, channels):
    """Each channel speaks in turn for RUN lines, from its own place in the logs."""
    rng, start = Random(0), datetime(2024, 1, 1)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for first in range(0, count, FILE_ROWS):
        rows = []
        for n in range(first, min(first + FILE_ROWS, count)):
            channel, position = n // RUN % channels, n // (RUN * channels) * RUN + n % RUN
            line = logs[(position + channel * len(logs) // channels) % len(logs)]
            parent = position - rng.randint(1, rng.choice([10, position + 1]))
            rows.append(
                {
                    "id": str(position),
                    "channel": str(channel),
                    "time": start + timedelta(seconds=7 * position),
                    "speaker": line.speaker,
                    "text": line.text,
                    "kind": line.kind,
                    "reply_to": str(parent) if rng.random() < 0.1 and parent >= 0 else None,
                }
            )
        pq.write_table(pa.Table.from_pylist(rows), folder / f"{first // FILE_ROWS}.parquet")
    return folder


def analyze(source, out, *options, meanwhile=lambda: None):
    """Seconds from start to end."""
    if out.is_dir():
        shutil.rmtree(out)
    command = [sys.executable, "-m", "towhom", "analyze", source, "-o", out, "--quiet", *options]
    started = time.perf_counter()
    with subprocess.Popen(command) as process:
        meanwhile()
    assert process.returncode == 0
    return time.perf_counter() - started


def differing(one, other):
    one, other = (pq.read_table(path, columns=ANSWERS).to_pylist() for path in (one, other))
    return sum(row != twin for row, twin in zip(one, other, strict=True))


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def warmed(cluster, count):
    """With so many workers, each of which has imported what it needs."""
    cluster.fill(count)
    with Client(cluster.address) as client:
        client.run(exec, "import towhom.parallel.folder, pandas", {})


def compare_workers(logs, folder, count, title):
    source = write_archive(logs, folder / "in", count, SHAPES[title])
    whole, out = folder / "whole.parquet", folder / "out"
    alone = analyze(source, whole)
    with Cluster(Path(tempfile.mkdtemp(dir=folder)), 1) as cluster:
        on_cluster = source, out, "--scheduler", cluster.address
        warmed(cluster, 1)
        one = analyze(*on_cluster)
        warmed(cluster, 2)
        two = analyze(*on_cluster)
        wrong = differing(whole, out)

        def kill_a_worker():
            wait_until(lambda: len(list(out.glob(".towhom/*/part-*"))) >= count // 40_000, 3600)
            cluster.workers[0].kill()

        analyze(*on_cluster, meanwhile=kill_a_worker)
    print(
        f"{count:,} in {title}: one process {alone:.0f} s, one worker {one:.0f} s, two "
        f"{two:.0f} s, which is {one / two:.2f} times as fast. {wrong} rows differ, and "
        f"{differing(whole, out)} after a worker is killed midway"
    )


def compare_jobs(logs, folder, count):
    chat = write_chat(logs, folder / "chat.jsonl", count)
    one, two = (analyze(chat, folder / f"{jobs}.jsonl", "--jobs", jobs) for jobs in "12")
    same = filecmp.cmp(folder / "1.jsonl", folder / "2.jsonl", shallow=False)
    print(f"{count:,} as JSON Lines: --jobs 2 is {one / two:.2f} times as fast; same bytes: {same}")


def measure_memory(logs, folder, count):
    """In one channel, since the index of a channel is all that grows."""
    source, out = write_archive(logs, folder / "in", count, 1), folder / "out"
    with Cluster(Path(tempfile.mkdtemp(dir=folder)), 2) as cluster:
        seconds = analyze(source, out, "--scheduler", cluster.address)
        peaks = " and ".join(f"{peak_megabytes(worker):.0f}" for worker in cluster.workers)
    print(f"{count:,} in one channel on two workers: {seconds:.0f} s, in {peaks} MB")


def main():
    arguments = parse_arguments(__doc__, messages=400_000, large=5_000_000)
    logs = ubuntu_logs(arguments.data)
    with tempfile.TemporaryDirectory() as folder:
        if arguments.messages:
            compare_jobs(logs, Path(folder), arguments.messages)
            for title in SHAPES:
                compare_workers(logs, Path(folder), arguments.messages, title)
        if arguments.large:
            measure_memory(logs, Path(folder), arguments.large)


if __name__ == "__main__":
    main()
