"""The `shell` part."""

import os
import re
import secrets
import shutil
from pathlib import Path
from typing import Annotated

import msgspec
import trio
from msgspec import Meta

from pifoxd.common import files
from pifoxd.common.errors import ToolError
from pifoxd.common.quote import quote
from pifoxd.toolkit.kept import Launch
from pifoxd.toolkit.shell import output
from pifoxd.toolkit.shell.command import Command
from pifoxd.toolkit.shell.commands import Commands
from pifoxd.tools.call import Call
from pifoxd.tools.registry import Reply, ToolkitArgs, tool

MOST_COMMAND = 131_071  # bytes of one argument, on Linux
HEAD_BYTES = 1500  # of a result, for the lines above the output
QUIET = {"TERM": "dumb", "NO_COLOR": "1", "PAGER": "cat", "GIT_PAGER": "cat"}
_HEREDOC = re.compile(
    r"""\s*(?:cd +(?P<q>['"]?)(?P<folder>[^'"$`\\\n;&|]+?)(?P=q) *&& *)?apply_?patch *<<-? *(?P<r>['"]?)(?P<mark>\w+)(?P=r) *\n"""
    r"(?P<patch>.*)\n(?P=mark)\s*",
    re.DOTALL,
)
Tokens = Annotated[int, Meta(ge=1, description="The middle of more output is cut")]


class Exec(ToolkitArgs):
    ignored = ("sandbox_permissions", "justification", "prefix_rule")

    cmd: Annotated[str, Meta(pattern=r"^[^\x00]+$")]
    workdir: str = ""
    tty: Annotated[bool, Meta(description="Give it a terminal, so that write_stdin can type")] = False
    shell: str = ""
    login: bool = True
    yield_time_ms: Annotated[float, Meta(description="How long to wait, up to 30000")] = 10_000
    max_output_tokens: Tokens = 10_000


class Write(ToolkitArgs):
    session_id: int
    chars: Annotated[str, Meta(description="Nothing only waits; \\u0003 interrupts")] = ""
    yield_time_ms: Annotated[float, Meta(description="250 by default; with no chars, 5000 to 300000")] = 0
    max_output_tokens: Tokens = 10_000


class Chunk(msgspec.Struct, omit_defaults=True):
    output: str
    wall_time_seconds: float
    chunk_id: str
    original_token_count: int
    exit_code: int | None = None
    session_id: int | None = None
    listening: list[str] = []
    output_path: str = ""


@tool("exec_command", "act", deadline=60, page_text="none")
async def exec_command(call: Call, args: Exec) -> Reply[Chunk]:
    """Run a shell command. One that still runs after the wait goes on, and gives a session ID for write_stdin
    and the addresses that it listens on."""
    began, folder = trio.current_time(), _folder(call, args.workdir)
    if (heredoc := _HEREDOC.fullmatch(args.cmd)) and "patch" in call.services.parts_of(call.client):
        from pifoxd.tools.parts import patch

        said = (await patch.apply(call, heredoc["patch"], folder / (heredoc["folder"] or ""))).text
        return _reply(Chunk(said, trio.current_time() - began, "", output.tokens(len(said)), 0), [], said)
    if len(args.cmd.encode()) > MOST_COMMAND:
        raise ToolError("limit", f"`cmd` is over the system's {MOST_COMMAND} bytes; put it in a file.")
    environment = call.client.environment | QUIET | {"PWD": str(folder)}
    argv = [_shell(args.shell, environment, folder), *(["-l"] if args.login else []), "-c", args.cmd]
    launch = Launch(argv, environment, str(folder), call.client.umask)
    command = await _commands(call).start(args.cmd, launch, tty=args.tty)
    call.delivery.sent = True
    try:
        await _wait(command, began + _seconds(args.yield_time_ms, 250, 30_000))
        return await _report(call, command, began, args.max_output_tokens, [])
    except trio.Cancelled:
        if call.caller.is_connected:  # So it was stopped on purpose.
            command.tree.end()
            command.is_collected = True
        else:
            command.is_lost = True
        raise


@tool("write_stdin", "act", deadline=330, page_text="none")
async def write_stdin(call: Call, args: Write) -> Reply[Chunk]:
    """Type into a running command, or wait for it. Gives its new output."""
    began, command, notes = trio.current_time(), _commands(call).get(args.session_id), []
    if not args.chars:
        deadline = began + _seconds(args.yield_time_ms, 5000, 300_000)
    elif command.tree.is_over:
        deadline = began
        notes.append("It had already ended, so nothing was sent.")
    else:
        deadline = began + _seconds(args.yield_time_ms, 250, 30_000)
        call.delivery.sent = True
        if unsent := await command.write(args.chars, max(deadline, began + 5)):
            notes.append(f"It did not take the last {unsent} bytes of the input, and they will not be sent.")
    if command.is_collected:  # Only what it left in the background can say more.
        await command.tree.until(lambda: command.tree.is_over, deadline - trio.current_time())
    await _wait(command, deadline)
    return await _report(call, command, began, args.max_output_tokens, notes)


def _commands(call: Call) -> Commands:
    return call.session.holdings.of(
        "shell", lambda: Commands(call.settings.home, call.services.background.nursery)
    )


def _seconds(millis: float, least: float, most: float) -> float:
    return min(max(least, millis), most) / 1000


def _folder(call: Call, workdir: str) -> Path:
    folder = files.given_path(workdir or ".", call.cwd, "workdir")
    if not folder.is_dir():
        raise ToolError("invalid_arguments", f"There is no folder {folder}; check `workdir`.")
    return folder


def _shell(asked: str, environment: dict[str, str], folder: Path) -> str:
    """Models write for bash, so the user's own shell is taken only if it reads the same."""
    own = environment.get("SHELL", "")
    names = [asked] if asked else [own if Path(own).name in ("bash", "zsh") else "bash", "bash", "/bin/sh"]
    for name in names:
        if found := shutil.which(
            folder / name if os.sep in name else name, path=environment.get("PATH", os.defpath)
        ):
            return str(found)
    raise ToolError("invalid_arguments", f"There is no shell {names[0][:200]!r}; check `shell`.")


async def _wait(command: Command, deadline: float) -> None:
    await command.tree.until(lambda: command.tree.exit_code is not None, deadline - trio.current_time())


async def _report(
    call: Call, command: Command, began: float, most_tokens: int, notes: list[str]
) -> Reply[Chunk]:
    left = await command.left()
    code = command.tree.exit_code
    command.catch_up()
    unread = command.output.take(is_last=code is not None)
    data, _ = unread.within(min(most_tokens * 4, 2 * output.KEPT_BYTES))
    text, is_whole = unread.within(min(most_tokens * 4, call.client.room - HEAD_BYTES), output.MAX_LINES)
    if command.tty:
        data, text = output.as_shown(data), output.as_shown(text)
    chunk = Chunk(
        data, trio.current_time() - began, "", output.tokens(unread.size), code, listening=left.addresses
    )
    if code is None or left.names:
        chunk.session_id = command.number
    if code is not None and left.names:
        notes.append(
            f"Still running in the background, as session ID {command.number}: {', '.join(left.names[:8])}"
        )
    if left.addresses:
        notes.append(f"Listening on {', '.join(left.addresses[:10])}")
    if not is_whole:
        command.output.is_named, chunk.output_path = True, str(command.output.path)
        fault = command.output.file_fault
        notes.append(
            f"The start of the output is in {chunk.output_path}; {fault}"
            if fault
            else f"The whole output is in {chunk.output_path}"
        )
    command.is_lost, command.is_collected = False, code is not None
    if code is not None and not left.names:
        command.output.discard()
    return _reply(chunk, notes + _lost(call), text)


def _lost(call: Call) -> list[str]:
    """The commands whose first result went missing with a connection, so that they are not started again."""
    lost = [one for one in _commands(call) if one.is_lost][:3]
    for command in lost:
        command.is_lost = False
    return [
        f"An earlier call that was cut off did start {quote(one.text, 80)}, as session ID {one.number}."
        for one in lost
    ]


def _reply(chunk: Chunk, notes: list[str], text: str) -> Reply[Chunk]:
    chunk.chunk_id, chunk.wall_time_seconds = secrets.token_hex(3), round(chunk.wall_time_seconds, 4)
    is_running = chunk.exit_code is None
    lines = [
        f"Chunk ID: {chunk.chunk_id}",
        f"Wall time: {chunk.wall_time_seconds:.4f} seconds",
        f"Process running with session ID {chunk.session_id}"
        if is_running
        else f"Process exited with code {chunk.exit_code}",
        f"Original token count: {chunk.original_token_count}",
        *notes,
        "Output:",
        text,
    ]
    return Reply("\n".join(lines), chunk)
