"""Make the running daemon read config.toml again. It keeps the environment that it started with."""

from pifoxctl import control, terminal
from pifoxctl.arguments import parse


def run(argv: list[str]) -> int:
    parse(argv, "reload", __doc__)
    answer = control.ask("pifox/reload")
    if answer is None:
        terminal.say("The daemon is not running. It reads the config when it starts.")
        return 0
    terminal.say(f"Changed: {', '.join(answer['changed']) or 'nothing'}.")
    if answer["pending"]:
        terminal.say(f"Waiting for a restart (`pifoxctl daemon stop`): {', '.join(answer['pending'])}.")
    return 0
