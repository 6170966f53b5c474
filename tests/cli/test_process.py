"""What only a real process shows: signals, pipes, terminals and start-up."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

HIDER = [sys.executable, "-m", "hider_c"]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and devices")


def run(command, **settings):
    settings.setdefault("stdout", subprocess.PIPE)
    return subprocess.run([*HIDER, *command.split()], stderr=subprocess.PIPE, timeout=60, **settings)


@pytest.mark.parametrize("command", ["--help", "show old.json", "export old.json --to c --name plant -o c"])
def test_quick_commands_import_no_slow_library(command):
    outcome = run(command, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.split("|")[-1].strip() for line in outcome.stderr.decode().splitlines()}
    assert outcome.returncode == 0
    assert "argparse" in imported
    assert not imported & {"pandas", "sklearn", "scipy", "pyarrow"}


@pytest.mark.parametrize("command", ["predict old.json log.csv", "show old.json", "--help"])
def test_a_closed_pipe_ends_quietly(command):
    reader, writer = os.pipe()
    os.close(reader)
    outcome = run(command, stdout=writer, env=os.environ | {"PYTHONUNBUFFERED": ""})
    os.close(writer)
    assert (outcome.returncode, outcome.stderr) == (141, b"")


def test_a_full_disk_is_an_error():
    with Path("/dev/full").open("wb") as full:
        outcome = run("show old.json", stdout=full)
    assert outcome.returncode == 2
    assert outcome.stderr == b"error: standard output: No space left on device.\n"


def test_a_terminal_that_is_not_utf_8():
    Path("old.json").write_text(Path("old.json").read_text().replace("fault", "故障"), encoding="utf-8")
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert rb"\u6545\u969c" in run("show old.json", env=ascii_only).stdout
    assert "故障,1,".encode() in run("predict old.json log.csv", env=ascii_only).stdout


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)]
)
def test_progress_shows_on_a_terminal_and_a_signal_leaves_the_earlier_model(number, status):
    earlier, files = Path("old.json").read_bytes(), set(Path().iterdir())
    screen, terminal = os.openpty()
    command = "train log.csv --target state -o old.json --preset paper --generations 1000000 --population 500"
    with subprocess.Popen(
        [*HIDER, *command.split()],
        stderr=terminal,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        try:
            shown = b""
            while b"%  Training" not in shown:
                shown += os.read(screen, 1000)
            for _ in range(3):  # People who wait press again.
                process.send_signal(number)
                time.sleep(0.02)
            assert process.wait(timeout=20) == status
        finally:
            process.kill()
    with contextlib.suppress(OSError):
        shown += os.read(screen, 10_000)
    os.close(screen)
    assert b"Traceback" not in shown
    assert (Path("old.json").read_bytes(), set(Path().iterdir())) == (earlier, files)


def test_a_kill_while_predictions_are_written_leaves_the_earlier_ones():
    script = """
import os, signal
from hider_c import api, cli

def dying(*arguments, read_pieces=api.read_pieces, **options):
    yield from read_pieces(*arguments, **options)
    os.kill(os.getpid(), signal.SIGKILL)

api.read_pieces = dying
cli.main("predict old.json log.csv -o out.csv".split())
"""
    Path("out.csv").write_text("earlier")
    assert subprocess.run([sys.executable, "-c", script]).returncode == -9
    assert Path("out.csv").read_text() == "earlier"
