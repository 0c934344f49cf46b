"""However and whenever a command is stopped, it says little and leaves nothing."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.conftest import spawn, wait_for


def handles_signals(process):
    """Until Python has started and reached our code, nothing can be done about a signal."""
    caught = Path(f"/proc/{process.pid}/status").read_text().partition("SigCgt:")[2].split()[0]
    return int(caught, 16) >> (signal.SIGTERM - 1) & 1


@pytest.mark.parametrize("delay", [0, 0.05, 0.15, 0.3, 0.5, 0.8])
def test_ctrl_c_during_imports_or_a_workers_start(delay):
    process = spawn("gym", "train", "pyulerl/Race-v0", "--runs", 2, "--generations", 10**6, start_new_session=True)
    wait_for(lambda: handles_signals(process))
    time.sleep(delay)
    os.killpg(process.pid, signal.SIGINT)
    said = process.communicate(timeout=30)[1]
    assert process.returncode == 130 and "Traceback" not in said and "pyulerl: stopped" in said


@pytest.mark.parametrize("closed", ["the reader has gone", "it was never open"])
def test_a_closed_standard_output_gives_no_traceback(river_run, closed):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "pyulerl", "river", "eval", river_run.path, "--worlds", "5"]
    shut = (lambda: os.close(1)) if "never" in closed else None
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, preexec_fn=shut)
    os.close(writer)
    assert (done.stderr, done.returncode) == (b"", 0 if shut else 141)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_recording_that_is_stopped_leaves_nothing(race_run, tmp_path, stop):
    process = spawn(
        "view", race_run.path, "--seconds", 900, "--record", "a.mp4", env=os.environ | {"TMPDIR": str(tmp_path)}
    )
    wait_for(lambda: Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())
    process.send_signal(stop)
    assert "Traceback" not in process.communicate(timeout=30)[1] and not list(tmp_path.iterdir())
    assert process.returncode == (143 if stop == signal.SIGTERM else -stop)
