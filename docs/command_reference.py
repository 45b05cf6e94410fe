"""Writes reference/commands.md from the command's own options and help."""

from pathlib import Path
from typing import Any

import typer

from solitaire_agents.cli import app

PAGE = Path(__file__).parent / "reference" / "commands.md"
INTRODUCTION = """\
<!-- Written by `python docs/command_reference.py`. Edit the command's help, not this file. -->

# Commands

`solitaire COMMAND --help` prints the same text, and `solitaire --version` prints the version.
The guides explain how to [train](../guides/training.md),
[evaluate and compare](../guides/evaluation.md), [run a study](../guides/studies.md), and
[watch, play and solve](../guides/play.md).

Results go to standard output, and progress to standard error.

| Exit status | Meaning |
|---|---|
| 0 | Done |
| 1 | A record's result does not follow from its actions, a study's run failed, or there is a bug |
| 2 | Bad input, a missing extra, or a file that cannot be read or written. One line says which |
| 130 | `train` or `experiment` was stopped by Ctrl-C |
"""


def usage(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return parameter.metavar or parameter.name.upper()
    (option,) = parameter.opts
    value = parameter.metavar or option.rpartition("-")[2].upper()
    return option if parameter.is_flag else f"{option} {value}"


def row(parameter: Any) -> str:
    has_default = parameter.default is not None and parameter.default is not False
    default = f" Default: `{parameter.default}`." if has_default else ""
    return f"| `{usage(parameter)}` | {parameter.help}{default} |"


def section(name: str, command: Any) -> str:
    required = " ".join(
        usage(each)
        for each in command.params
        if each.required or each.param_type_name == "argument"
    )
    return "\n".join(
        [
            f"## `solitaire {name}`\n",
            f"`solitaire {name} {required} [OPTIONS]`\n",
            f"{command.help}\n",
            "| Argument or option | Meaning |\n|---|---|",
            *map(row, command.params),
            "",
        ]
    )


def reference() -> str:
    commands = typer.main.get_command(app).commands
    return "\n".join([INTRODUCTION, *(section(*each) for each in commands.items())])


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
