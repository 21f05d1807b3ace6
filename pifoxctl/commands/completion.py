"""Print a script that completes commands, options and tools.

bash, zsh   eval "$(pifoxctl completion bash)", or zsh, in the shell's start-up file
fish        pifoxctl completion fish > ~/.config/fish/completions/pifoxctl.fish
"""

import json

from pifoxctl import pi, terminal
from pifoxctl.arguments import choice, parse
from pifoxctl.forms import FORMS
from pifoxctl.main import COMMANDS

# A command's options are read from its usage line as they are asked for.
_OPTIONS = "--help 2>/dev/null | head -1 | grep -o -e '--[a-z-]*'"
_BASH = """\
_pifoxctl() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} offered=
  case $COMP_CWORD:${{COMP_WORDS[1]}}:$word in
    1:*) offered="{commands}" ;;
    *:*:-*) offered=$("${{COMP_WORDS[0]}}" "${{COMP_WORDS[1]}}" {options}) ;;
{words}
  esac
  COMPREPLY=($(compgen -W "$offered" -- "$word"))
}}
complete -o default -F _pifoxctl pifoxctl"""
_ZSH = "autoload -Uz compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n"


def run(argv: list[str]) -> int:
    shell = choice(parse(argv, "completion bash|zsh|fish", __doc__)["bash|zsh|fish"], "bash", "zsh", "fish")
    commands = " ".join([*FORMS, *(name for group in COMMANDS.values() for name in group)])
    tools = " ".join(tool["name"] for tool in json.loads(pi.TOOLS.read_bytes())["tools"])
    words = {
        **dict.fromkeys(("call", "tools"), tools),
        **dict.fromkeys(("install", "uninstall"), "pi skill systemd"),
        **dict.fromkeys(("daemon", "trace"), "start stop"),
        "help": commands,
        "completion": "bash zsh fish",
        "cookies": "import",
        "profiles": "export delete",
        "scroll": "up down left right",
    }
    if shell == "fish":
        lines = [
            f"-f -n __fish_use_subcommand -a '{commands}'",
            *(
                f"-f -n '__fish_seen_subcommand_from {name}' -a '{offered}'"
                for name, offered in words.items()
            ),
            f'-n "string match -q -- \'-*\' (commandline -ct)" -a "(pifoxctl (commandline -opc)[2] {_OPTIONS})"',
        ]
        terminal.say("\n".join(f"complete -c pifoxctl {line}" for line in lines))
    else:
        cases = "\n".join(f'    2:{name}:*) offered="{offered}" ;;' for name, offered in words.items())
        terminal.say(
            (_ZSH if shell == "zsh" else "") + _BASH.format(commands=commands, options=_OPTIONS, words=cases)
        )
    return 0
