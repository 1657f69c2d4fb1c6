"""`Room.add` over a million messages: the time of one, and the process's memory.

The chat is the Ubuntu train logs' spoken lines, in one room. A fixed piece of plain Python is timed
between the messages, so that a change in the machine's speed is not taken for one in towhom's.
"""

import json
import resource
import time
from itertools import cycle

import numpy as np
from arguments import parse_arguments, ubuntu_lines

from towhom import Room

STRETCH = 10_000


def main():
    given = parse_arguments(__doc__, messages=1_000_000)
    lines, room = cycle(ubuntu_lines(given.data, logs=30)), Room("ubottu")
    print("| After | Median | p99 | Median, in JSON round trips | Peak memory |")
    print("|--:|--:|--:|--:|--:|")
    times = np.zeros((STRETCH, 2))
    for number in range(1, given.messages + 1):
        message = next(lines) | {"id": str(number), "time": 1.7e9 + 7 * number}
        started = time.perf_counter()
        room.add(message)
        added = time.perf_counter()
        json.loads(json.dumps(message))
        times[number % STRETCH] = added - started, time.perf_counter() - added
        if number in (2 * STRETCH, 10 * STRETCH, given.messages):
            (median, yardstick), (p99, _) = np.percentile(times, [50, 99], axis=0) * 1000
            megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            cells = (
                f"{median:.2f} ms | {p99:.2f} ms | {median / yardstick:.0f} | {megabytes:.0f} MB"
            )
            print(f"| {number:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
