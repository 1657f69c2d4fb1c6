"""Speed, cold start and memory of the whole `towhom analyze` command.

The chat is the Ubuntu train logs as JSON Lines: one channel, seven seconds between messages. Times
are CPU seconds, given against a plain Python loop that parses and writes the same lines.
"""

import compileall
import gc
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from datetime import datetime, timedelta
from itertools import cycle, islice
from math import prod
from pathlib import Path
from unittest.mock import patch

import numpy as np
from arguments import parse_arguments, ubuntu_logs

from towhom.names.reader import NameReader, read_names
from towhom.pipeline import stream
from towhom.pipeline.channel import Channel
from towhom.pipeline.models import load_models
from towhom.readers import read
from towhom.replies import features, lines, linker
from towhom.replies.groups import extend
from towhom.replies.model import LINKS_GRAPH, ReplyModel
from towhom.runtime.graph import Graph, onnxruntime
from towhom.writers.jsonl import write_lines

STAGES = {
    "Finding names": (NameReader, "read"),
    "Words to numbers": (linker, "make_lines"),
    "Features": (linker, "describe"),
    "The network": (Graph, "run"),
    "Ranking": (ReplyModel, "rank"),
    "Addressees, threads and rows": (Channel, "settle"),
}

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
    with path.open() as file:
        for line in file:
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


def stages(path, models):
    """CPU seconds of each stage, without those of the stages that it calls."""
    seconds = Counter()

    def timed(stage, call):
        def run(*arguments, **keywords):
            started = time.process_time() - seconds.total()
            result = call(*arguments, **keywords)
            seconds[stage] += time.process_time() - seconds.total() - started
            return result

        return run

    def blocks(stage, items):
        while block := timed(stage, list)(islice(items, 256)):
            yield from block

    with ExitStack() as stack, path.with_name("out.jsonl").open("wb") as file:
        # The command seldom collects. Here the stage that makes most objects would pay for it.
        gc.disable()
        stack.callback(gc.enable)
        for stage, (owner, name) in STAGES.items():
            stack.enter_context(patch.object(owner, name, timed(stage, getattr(owner, name))))
        rows = stream.analyze_messages(blocks("Reading", read(path)), models, on_repeat=print)
        timed("Writing", write_lines)(blocks("Ids, order and freeing", rows), file)
    return seconds


def multiply_adds(spoken, models, folder):
    """Of the link network's matrix products for one message, from the shapes in its profile."""
    replies, count = models.replies, len(spoken)
    made = lines.make_lines(read_names(spoken), replies.vocabulary)
    basic = features.describe(made, 0, count, models.horizon)
    inputs = extend(basic, made, 0, replies.card.features)._asdict()
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(Path(folder, "profile"))
    session = onnxruntime.InferenceSession(models.folder.read(LINKS_GRAPH), options)
    session.run(None, {"vectors": replies.encode(made), "own": np.arange(count), **inputs})
    total = 0
    for event in json.loads(Path(session.end_profiling()).read_text()):
        step = event.get("args", {})
        if step.get("op_name", "").endswith(("Gemm", "MatMul")):
            left, product = (step[f"{end}_type_shape"][0]["float"] for end in ("input", "output"))
            total += prod(product) * left[-1]
    return total / count


def matrix_rate():
    """Multiply-adds a CPU second, in a large float32 product."""
    matrix, started = np.ones((1024, 1024), np.float32), time.process_time()
    for _ in range(10):
        matrix @ matrix
    return 10 * 1024**3 / (time.process_time() - started)


def print_stages(logs, chat, model):
    """The chat has 100,000 lines."""
    models, loop = load_models(model), json_loop(chat)
    start_up, _ = analyze(write_chat(logs, chat.with_name("short.jsonl"), 3), model)
    for stage, seconds in (stages(chat, models) + Counter({"Start-up": start_up})).most_common():
        print(f"  {stage}: {seconds * 10:.1f} µs a line, {seconds / loop:.1f} JSON loops")
    spoken = [message for message in islice(cycle(logs), 100_000) if message.kind == "message"]
    needed, rate = multiply_adds(spoken[:1000], models, chat.parent), matrix_rate()
    print(
        f"  The network needs {needed:,.0f} multiply-adds a spoken message: at {rate / 1e9:.0f} "
        f"billion a second, {needed * len(spoken) / rate * 10:.1f} µs a line"
    )


def keep_to_one_core():
    """Otherwise numpy's BLAS starts a thread on each other core, and their idle spinning counts."""
    if hasattr(os, "sched_setaffinity") and len(cores := os.sched_getaffinity(0)) > 1:
        os.sched_setaffinity(0, {max(cores)})
        os.execv(sys.executable, sys.orig_argv)  # this process has its threads already


def main():
    keep_to_one_core()
    arguments = parse_arguments(__doc__, model="default", runs=7)
    model = arguments.model
    compileall.compile_dir(Path(stream.__file__).parent, quiet=1)  # as an installer does
    logs = ubuntu_logs(arguments.data)
    with tempfile.TemporaryDirectory() as folder:
        chat = write_chat(logs, Path(folder, "chat.jsonl"), 100_000)
        runs = [(json_loop(chat), *analyze(chat, model)) for _ in range(arguments.runs)]
        loop, seconds, megabytes = (statistics.median(values) for values in zip(*runs, strict=True))
        print(f"JSON loop: {100_000 / loop:,.0f} lines a second, on one of {os.cpu_count()} cores")
        print(
            f"100,000 messages: {seconds / loop:.1f} times the JSON loop, "
            f"{100_000 / seconds:,.0f} a second, {megabytes:.0f} MB"
        )
        print_stages(logs, chat, model)
        w2w, megabytes = analyze(chat, "w2w")
        print(
            f"With --model w2w: {w2w / loop:.1f} times the JSON loop, "
            f"{100_000 / w2w:,.0f} a second, {megabytes:.0f} MB"
        )
        cold = statistics.median(first_result(chat, model) for _ in range(5))
        print(f"First row from a cold start: {cold:.2f} s")
        for title, name in {
            "in one channel": None,
            "in 100 channels, interleaved": lambda n: str(n // 10 % 100),
        }.items():
            long, megabytes = analyze(write_chat(logs, chat, 1_000_000, name), model)
            print(f"1,000,000 {title}: {long / seconds:.1f} times as long, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
