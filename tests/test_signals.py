"""The command ends cleanly on a signal, whenever it comes."""

import json
import os
import signal
import subprocess
import sys

import pytest
from servers import wait_until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="has no such signals")

_INTERRUPT_AN_IMPORT = """
import os, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(
    lambda event, about: event == "import" and about[0] == {module!r}
    and os.kill(os.getpid(), signal.SIGINT)
)
"""


def test_a_hang_up_leaves_no_partial_file(tmp_path):
    command = [sys.executable, "-m", "towhom", "analyze", "-", "-o", tmp_path / "out.jsonl"]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as process:
        process.stdin.write(json.dumps({"speaker": "Ana", "text": "hello"}).encode() + b"\n")
        process.stdin.flush()
        wait_until(lambda: list(tmp_path.iterdir()) or process.poll(), 60)
        process.send_signal(signal.SIGHUP)
        assert process.wait(30) == 129
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("module", ["numpy", "fastapi"])
def test_ctrl_c_during_start_up_gives_no_traceback(module, tmp_path):
    pytest.importorskip(module)
    (tmp_path / "sitecustomize.py").write_text(_INTERRUPT_AN_IMPORT.format(module=module))
    result = subprocess.run(
        [sys.executable, "-m", "towhom", "serve", "--port", "0", "--store", ":memory:"],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        timeout=60,
    )
    assert (result.returncode, result.stderr) == (-signal.SIGINT, b"")


def test_importing_the_library_leaves_ctrl_c_alone():
    import towhom  # noqa: F401

    assert signal.getsignal(signal.SIGINT) != signal.SIG_DFL
