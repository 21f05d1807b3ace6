"""PiFox's own methods."""

from pathlib import Path
from typing import Annotated

import msgspec
import trio
from msgspec import Meta

import pifoxctl
from pifoxd import files, tools
from pifoxd.config import Name
from pifoxd.policy.limits import Variable, demand
from pifoxd.rpc.mcp import WithMeta, reporter
from pifoxd.rpc.peer import NoParams, Peer, method


class Attach(msgspec.Struct):
    session: Name | None = None
    profile: Name | None = None
    cwd: Annotated[str, Meta(pattern="^/[^\\x00]*$", max_length=4096)] | None = None
    client: Name | None = None
    version: Name | None = None
    previous: Name | None = None
    limits: dict[Variable, str] = {}


@method("pifox/attach")
async def attach(peer: Peer, params: Attach) -> object:
    await peer.daemon.upgrade.meet(params.version)
    demand(peer.daemon.sessions.settings, params.limits)
    session = peer.join(params.session, params.profile)
    if params.previous:
        peer.daemon.sessions.grants.inherit(session.name, params.previous)
    session.client = params.client or session.client
    peer.cwd = Path(params.cwd) if params.cwd else peer.cwd
    return {
        "session": session.name,
        "profile": session.profile,
        "version": pifoxctl.__version__,
        "protocol": pifoxctl.PROTOCOL,
    }


@method("pifox/release")
async def release(peer: Peer, params: NoParams) -> object:
    peer.session.extra_tools.clear()  # which would keep the session in memory
    peer.daemon.sessions.release(peer.session)
    return {}


@method("pifox/status")
async def status(peer: Peer, params: NoParams) -> object:
    return peer.daemon.sessions.status()


@method("pifox/start")
async def start(peer: Peer, params: WithMeta) -> object:
    sessions = peer.daemon.sessions
    sessions.supervisor.forgive()
    sessions.touch()
    await sessions.supervisor.browser(reporter(peer, params))
    return sessions.status()


@method("pifox/stop")
async def stop(peer: Peer, params: NoParams) -> object:
    await peer.daemon.sessions.supervisor.stop("pifoxctl stop")
    return peer.daemon.sessions.status()


@method("pifox/tools")
async def all_tools(peer: Peer, params: NoParams) -> object:
    return tools.catalog()


@method("pifox/config")
async def config(peer: Peer, params: NoParams) -> object:
    return {"settings": peer.daemon.sessions.config.describe()}


@method("pifox/reload")
async def reload(peer: Peer, params: NoParams) -> object:
    return peer.daemon.reload()


@method("pifox/cleanup")
async def cleanup(peer: Peer, params: NoParams) -> object:
    sessions = peer.daemon.sessions
    abandoned = [session for session in sessions if not session.connections]
    for session in abandoned:
        sessions.release(session)
    return {
        "sessions": len(abandoned),
        "files": await trio.to_thread.run_sync(files.prune, sessions.settings.home, 0),
    }


@method("pifox/exit")
async def exit_daemon(peer: Peer, params: NoParams) -> object:
    await peer.daemon.sessions.supervisor.stop("the daemon was stopped")
    peer.daemon.exit()
    return {}
