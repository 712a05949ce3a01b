"""A man page for the tool, and one for each command."""

from definitions import Command, Option, Tool, filled
from roff import bold, entry, example, italic, literal, page, paragraphs, wrapped

COMPILER_OPTIONS = ("These have the meanings that NVRTC and nvcc give them. A value follows = or is the next word. "
                    "Options of nvcc that concern only the host are accepted and ignored.")


def page_name(command: Command) -> str:
    return "-".join(command.words)


def reference(name: str, section: int = 1) -> str:
    return f"{bold(name)}({section})"


def term(option: Option) -> str:
    return ", ".join(map(bold, option.names)) + (" " + italic(option.value) if option.value else "")


def option_entries(options: list[Option]) -> list[str]:
    return [line for option in options for line in entry(term(option), option.help)]


def synopsis(command: Command) -> list[str]:
    words = [bold(command.path), f"[{italic('OPTION')}]..."]
    if command.subcommands:
        words.append(f"{italic('COMMAND')} ...")
    elif command.operands and command.runs_a_program:
        words.append(f"{bold('--')} {italic(command.operands.names[0])} [{italic('ARGUMENT')}]...")
    elif command.operands:
        words.append(f"[{italic(command.operands.names[0])}]...")
    return [".SH SYNOPSIS", " ".join(words)]


def description(command: Command) -> list[str]:
    lines = [".SH DESCRIPTION", *paragraphs([command.summary, *command.notes])]
    if command.operands:
        lines += entry(italic(command.operands.names[0]), command.operands.help)
    if command.subcommands:
        lines.append(".SH COMMANDS")
    for below in list(command.walk())[1:]:
        lines += entry(bold(" ".join(below.words[len(command.words):])), below.summary)
    return lines


def options(command: Command, tool: Tool) -> list[str]:
    lines = [".SH OPTIONS", *option_entries([option for option in command.options if option.group == "Options"])]
    for group in dict.fromkeys(option.group for option in command.options if option.group != "Options"):
        lines += [f".SS {group}", *option_entries([option for option in command.options if option.group == group])]
    if command.takes_compiler_options:
        lines += [".SS The compiler's options", *paragraphs([COMPILER_OPTIONS]), ".PP", ".nf",
                  *map(term, tool.compiler_options), ".fi"]
    if command is not tool.root:
        lines.append(".SS Settings")
    takers = "A command takes those of these that its page lists" if command.subcommands else "The command takes these"
    return [*lines, takers + ", before its name or after it.", *option_entries(command.settings)]


def variables(all_options: list[Option]) -> list[str]:
    return [line for option in all_options if option.variable
            for line in entry(bold(option.variable), f"The same as {option.names[-1]}")]


def see_also(command: Command, tool: Tool) -> list[str]:
    related = [other for other in tool.root.walk() if other is not command and all(
        mine == theirs for mine, theirs in zip(command.words, other.words))]
    references = [reference(page_name(other)) for other in related]
    if command is tool.root or command.takes_compiler_options:
        references.append(reference("gpukern.json", 5))
    return [".SH SEE ALSO", ",\n".join(references)]


def command_page(command: Command, tool: Tool) -> str:
    summary = command.summary[0].lower() + command.summary[1:].rstrip(".")
    lines = [".SH NAME", *wrapped(rf"{literal(page_name(command))} \- {literal(summary)}"), *synopsis(command),
             *description(command), *options(command, tool)]
    if command is tool.root:
        lines += filled("gpukern.1", VARIABLES="\n".join(variables(command.settings))).splitlines()
    elif own_variables := variables(command.options):
        lines += [".SH ENVIRONMENT", *own_variables]
    lines += [".SH EXAMPLES", *example(command.examples), *see_also(command, tool)]
    return page(page_name(command), 1, tool.version, lines)


def command_pages(tool: Tool) -> dict[str, str]:
    return {page_name(command) + ".1": command_page(command, tool) for command in tool.root.walk()}
