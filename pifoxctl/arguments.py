"""Read a command line by its usage line. argparse would cost more than the rest of a command.

In a usage line, `URL` is required, `[URL]` is optional, `WORDS...` takes all remaining words
as one text, `[--json]` is a switch, and `[--tab=TAB]` takes a value.
"""

import sys

from pifoxctl import terminal


class UsageError(Exception):
    pass


def parse(argv: list[str], usage: str, about: str | None) -> dict[str, str]:
    """What was given, keyed by lower-case name. A switch's value is empty."""
    command, *specs = usage.split()
    shown = " ".join(["usage: pifoxctl", command, *specs]).replace("=", " ")
    options = {spec.strip("[]").partition("=")[0]: "=" in spec for spec in specs if spec.startswith("[--")}
    given: dict[str, str] = {}
    words: list[str] = []
    remaining = iter(argv)
    for word in remaining:
        name, equals, value = word.partition("=")
        if word == "--":
            words += remaining
        elif word in ("--help", "-h"):
            terminal.say(f"{shown}\n\n{(about or '').strip()}")
            sys.exit(0)
        elif not word.startswith("--"):
            words.append(word)
        elif name not in options:
            raise UsageError(f"Unknown option {name}. Put `--` before text that starts with dashes.\n{shown}")
        else:
            if options[name] and not equals:
                value = next(remaining, "--")
            if (options[name] and not equals and value.startswith("--")) or options[name] != bool(value):
                raise UsageError(f"{name} {'needs a' if options[name] else 'takes no'} value.\n{shown}")
            given[name[2:]] = value
    for spec in specs:
        if spec.startswith("[--"):
            continue
        if words:
            count = len(words) if "..." in spec else 1
            given[spec.strip("[].").lower()] = " ".join(words[:count])
            del words[:count]
        elif not spec.startswith("["):
            raise UsageError(f"{spec.rstrip('.')} is missing.\n{shown}")
    if words:
        # They are not shown: they may be the rest of an unquoted password.
        raise UsageError(f"Too many arguments. Quote text that has spaces.\n{shown}")
    return given


def number(given: dict[str, str], key: str) -> int | None:
    if key not in given:
        return None
    if not given[key].isdecimal() or len(given[key]) > 15:
        raise UsageError(f"The {key} must be a whole number, not {given[key]!r}.")
    return int(given[key])


def choice(word: str, *choices: str) -> str:
    if word not in choices:
        raise UsageError(
            f"Expected {', '.join(choices[:-1])}{(' or ' if len(choices) > 1 else '')}{choices[-1]}, not {word!r}."
        )
    return word
