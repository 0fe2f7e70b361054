from dataclasses import dataclass

import pytest

from horace.cli.main import main


@dataclass
class CommandResult:
    code: int
    out: str
    err: str


@pytest.fixture
def horace(capfd):
    """`horace("status", "--cache", directory)` runs the command in this process."""

    def run_command(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        return CommandResult(exit_info.value.code, *capfd.readouterr())

    return run_command
