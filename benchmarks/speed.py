"""Speed, cold start and memory of the whole `towhom analyze` command.

The chat is the Ubuntu train logs as JSON Lines: one channel, seven seconds between messages. Times
are CPU seconds, given against a plain Python loop that parses and writes the same lines.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from datetime import datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

from arguments import parse_arguments, ubuntu_logs

# A child's peak memory starts from its parent's, so the command is started by a small go-between.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
print(used.ru_utime + used.ru_stime, used.ru_maxrss / per_megabyte)
"""


def write_chat(logs, path, count, channel=None):
    """The first `count` lines of the logs, which start again when they run out."""
    start = datetime(2024, 1, 1)
    with path.open("w") as file:
        for n, message in enumerate(islice(cycle(logs), count)):
            row = {"id": str(n), "speaker": message.speaker, "text": message.text}
            row["time"] = (start + timedelta(seconds=7 * n)).isoformat()
            if message.kind == "event":
                row["kind"] = "event"
            if channel:
                row["channel"] = channel(n)
            print(json.dumps(row), file=file)
    return path


def json_loop(path):
    started = time.process_time()
    with path.open() as lines:
        for line in lines:
            json.dumps(json.loads(line))
    return time.process_time() - started


def analyze(path, model):
    """CPU seconds and peak megabytes."""
    command = [
        sys.executable,
        "-c",
        MEASURE,
        *towhom(path, model),
        "-o",
        path.with_name("out.jsonl"),
    ]
    seconds, megabytes = subprocess.check_output(command).split()
    return float(seconds), float(megabytes)


def first_result(path, model):
    started = time.perf_counter()
    with subprocess.Popen(towhom(path, model), stdout=subprocess.PIPE) as process:
        json.loads(process.stdout.readline())
        seconds = time.perf_counter() - started
        process.stdout.close()
    return seconds


def towhom(path, model):
    return [sys.executable, "-m", "towhom", "analyze", path, "--model", model, "--quiet"]


def main():
    arguments = parse_arguments(__doc__, model="default")
    model = arguments.model
    logs = ubuntu_logs(arguments.data)
    with tempfile.TemporaryDirectory() as folder:
        chat = write_chat(logs, Path(folder, "chat.jsonl"), 100_000)
        runs = [(json_loop(chat), *analyze(chat, model)) for _ in range(3)]
        loop, seconds, megabytes = (statistics.median(values) for values in zip(*runs, strict=True))
        print(f"JSON loop: {100_000 / loop:,.0f} lines a second, on one of {os.cpu_count()} cores")
        print(
            f"100,000 messages: {seconds / loop:.1f} times the JSON loop, "
            f"{100_000 / seconds:,.0f} a second, {megabytes:.0f} MB"
        )
        w2w, megabytes = analyze(chat, "w2w")
        print(
            f"With --model w2w: {w2w / loop:.1f} times the JSON loop, "
            f"{100_000 / w2w:,.0f} a second, {megabytes:.0f} MB"
        )
        cold = statistics.median(first_result(chat, model) for _ in range(5))
        print(f"First row from a cold start: {cold:.2f} s")
        for title, channel in {
            "in one channel": None,
            "in 100 channels, interleaved": lambda n: str(n // 10 % 100),
        }.items():
            long, megabytes = analyze(write_chat(logs, chat, 1_000_000, channel), model)
            print(f"1,000,000 {title}: {long / seconds:.1f} times as long, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
