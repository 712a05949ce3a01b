"""The shells' scripts. Each holds the names of commands and options, and asks the tool for all else."""

import shlex
import textwrap

from definitions import NOTICE, Command, Option, Tool, filled

Named = list[tuple[str, str]]  # Names with their help.


def named(options: list[Option]) -> Named:
    return [(name, option.help) for option in options for name in option.names]


def subcommands(command: Command) -> Named:
    return [(below.words[-1], below.summary) for below in command.subcommands]


def compiler_names(tool: Tool) -> list[str]:
    """But for those that the tool has too, which are its own."""
    own = {name for command in tool.root.walk() for name, _ in named(command.options + command.settings)}
    return [name for name, _ in named(tool.compiler_options) if name not in own]


def settings_with_values(tool: Tool) -> list[str]:
    return [name for option in tool.root.settings if option.value for name in option.names]


def folded(words: list[str], indentation: str = "") -> list[str]:
    return textwrap.wrap(" ".join(words), 108, subsequent_indent=indentation, break_on_hyphens=False)


def bash_script(tool: Tool) -> str:
    cases = []
    for command in tool.root.walk():
        options = [name for name, _ in named(command.options + command.settings)]
        options += compiler_names(tool) if command.takes_compiler_options else []
        cases += [f"'{command.path}')", f"  commands=({' '.join(name for name, _ in subcommands(command))})",
                  *folded([f"  options=({' '.join(options)})"], "    "), "  ;;"]
    return filled("gpukern.bash", NOTICE=NOTICE, NAMES="\n".join(cases),
                  SETTINGS_WITH_VALUES=" | ".join(settings_with_values(tool)))


def zsh_script(tool: Tool) -> str:
    def described(names: Named) -> list[str]:
        return [shlex.quote(f"{name}:{text}") for name, text in names]

    def array(name: str, items: list[str]) -> list[str]:
        return [f"  {name}=(", *("    " + item for item in items), "  )"] if items else [f"  {name}=()"]

    cases = []
    for command in tool.root.walk():
        compiler = ["$compiler"] if command.takes_compiler_options else []
        cases += [f"'{command.path}')", *array("subcommands", described(subcommands(command))),
                  *array("names", described(named(command.options + command.settings)) + compiler), "  ;;"]
    return filled("_gpukern", NOTICE=NOTICE, NAMES="\n".join(cases),
                  COMPILER="\n".join(folded(compiler_names(tool))),
                  SETTINGS_WITH_VALUES=" | ".join(settings_with_values(tool)))


def fish_script(tool: Tool) -> str:
    def described(names: Named) -> str:
        return " \\\n".join(name + " '" + text.replace("\\", "\\\\").replace("'", "\\'") + "'" for name, text in names)

    cases = []
    for command in tool.root.walk():
        cases.append(f"case '{command.path}'")
        names = subcommands(command) + named(command.options + command.settings)
        cases += ["    printf '%s\\t%s\\n' \\", textwrap.indent(described(names), " " * 8)]
        if command.takes_compiler_options:
            cases.append("    __gpukern_compiler_options")
    return filled("gpukern.fish", NOTICE=NOTICE, NAMES="\n".join(cases),
                  COMPILER=" \\\n".join(folded(compiler_names(tool))),
                  SETTINGS_WITH_VALUES=" ".join(settings_with_values(tool)))


def completion_scripts(tool: Tool) -> dict[str, str]:
    return {"gpukern.bash": bash_script(tool), "_gpukern": zsh_script(tool), "gpukern.fish": fish_script(tool)}
