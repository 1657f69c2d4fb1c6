"""Fuzzes the readers: any input must be read, or refused with a TowhomError.

pip install atheris
python tests/fuzz.py FOLDER_OF_SAMPLES -max_total_time=180
"""

import io
import logging
import sys
from contextlib import nullcontext, suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["towhom.readers"]):
    from towhom import TowhomError
    from towhom.readers import read_inputs
    from towhom.readers.files.paths import Input
    from towhom.readers.reading import Reading


def read(data):
    name = "sample.xlsx" if data.startswith((b"PK", b"\xd0\xcf")) else "sample"
    entry = Input(Path(name), opener=lambda: nullcontext(io.BytesIO(data)), siblings={})
    with suppress(TowhomError):
        for message in read_inputs([entry], Reading(skip_bad=len(data) % 2 == 0)):
            f"{message.id} {message.speaker} {message.channel} {message.text}".encode()


if __name__ == "__main__":
    logging.disable()
    atheris.Setup(sys.argv, read)
    atheris.Fuzz()
