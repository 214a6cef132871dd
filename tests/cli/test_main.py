import subprocess
import sys
from pathlib import Path

import pytest

import cottoneye
from cottoneye.cli.main import COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_explains_itself(cli, command):
    outcome = cli(command, "--help")
    assert outcome.code == 0 and f"cottoneye {command}" in outcome.out


@pytest.mark.parametrize("arguments", ["nonsense", "detect", "train data --minutes soon", "split data --val 20"])
def test_bad_usage_exits_with_2(cli, arguments):
    outcome = cli(*arguments.split())
    assert (outcome.code, outcome.out) == (2, "") and outcome.err


def test_bad_input_exits_with_1_and_one_line(cli):
    outcome = cli("eval", "nowhere", "--model", "missing.onnx", "--json")
    assert (outcome.code, outcome.out, outcome.err.count("\n")) == (1, "", 1) and "missing.onnx" in outcome.err


def test_a_result_that_another_program_holds_open_is_named(cli, monkeypatch):
    def refuse(partial, path):
        raise PermissionError(13, "Access is denied", str(partial))

    monkeypatch.setattr(Path, "replace", refuse)
    outcome = cli("rig", "new", "belt", "--out", "mine.toml")
    assert outcome.code == 1 and outcome.err.startswith("error: mine.toml: cannot be replaced. Close it")
    assert not list(Path().iterdir())


def test_a_missing_extra_names_its_install_command():
    program = "import sys; sys.modules['torch'] = None; from cottoneye.cli.main import main; sys.exit(main(['archs']))"
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert ended.returncode == 1 and 'pip install "cottoneye[train]"' in ended.stderr
    assert "Traceback" not in ended.stderr


def test_every_public_name_loads():
    assert all(callable(getattr(cottoneye, name)) for name in cottoneye.__all__)
