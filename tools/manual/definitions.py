"""The tool's commands and options, as `gpukern __describe` prints them, and the templates that they are put into."""

import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

NOTICE = "Written by `./dev manual`, from the sources and tools/manual: edit those."


@dataclass
class Option:
    names: list[str]
    value: str  # Empty for a switch.
    help: str
    group: str
    variable: str  # Of the environment; empty if there is none.


@dataclass
class Command:
    words: list[str]  # ["gpukern", "cache", "stats"]
    summary: str
    notes: list[str]
    examples: list[str]
    operands: Option | None
    options: list[Option]
    settings: list[Option]  # Those of the shared options that it takes.
    takes_compiler_options: bool
    runs_a_program: bool
    subcommands: list["Command"]

    @property
    def path(self) -> str:
        return " ".join(self.words)

    def walk(self) -> Iterator["Command"]:
        yield self
        for subcommand in self.subcommands:
            yield from subcommand.walk()


@dataclass
class Tool:
    version: str
    root: Command
    compiler_options: list[Option]


def read_option(fields: dict[str, str]) -> Option:
    return Option(fields["names"].split(","), fields["value"], fields["help"], fields["group"], fields["variable"])


def read_command(fields: dict[str, Any], above: list[str], help_options: list[dict[str, str]]) -> Command:
    words = [*above, fields["name"]]
    return Command(words, fields["summary"], fields["notes"], fields["examples"],
                   fields["operands"] and read_option(fields["operands"]), list(map(read_option, fields["options"])),
                   list(map(read_option, fields["settings"] + help_options)),
                   fields["takes_compiler_options"], fields["runs_a_program"],
                   [read_command(subcommand, words, help_options) for subcommand in fields["subcommands"]])


def read_tool(program: Path) -> Tool:
    fields = json.loads(subprocess.run([program, "__describe"], stdout=subprocess.PIPE, check=True).stdout)
    return Tool(fields["version"], read_command(fields["root"], [], fields["help_options"]),
                list(map(read_option, fields["compiler_options"])))


def filled(template: str, **values: str) -> str:
    """A file of templates/ with each @KEY@ replaced. A value's lines all take the indentation before its key."""
    def value_for(found: re.Match[str]) -> str:
        indentation = found[1] or ""
        return indentation + values[found[2]].replace("\n", "\n" + indentation)

    text = (Path(__file__).parent / "templates" / template).read_text()
    return re.sub(r"(^ *)?@([A-Z_]+)@", value_for, text, flags=re.MULTILINE)
