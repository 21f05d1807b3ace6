"""PiFox's own methods."""

from pathlib import Path
from typing import Annotated, Protocol

import msgspec
import trio
from msgspec import Meta

from pifoxd import tools
from pifoxd.common import files
from pifoxd.common.client_settings import ClientSettings
from pifoxd.common.config import Name
from pifoxd.common.errors import ToolError
from pifoxd.common.openai_access import Credential
from pifoxd.common.protocol import LIMITS, PROTOCOL, VERSION
from pifoxd.policy import limits
from pifoxd.profiles import folders
from pifoxd.rpc.mcp import note_host
from pifoxd.rpc.peer import Peer
from pifoxd.rpc.progress import WithMeta, reporter
from pifoxd.rpc.router import NoParams, method
from pifoxd.tools.call import Services
from pifoxd.tools.registry import GROUPS


class Host(msgspec.Struct):
    """What the bridge says for the MCP host behind it."""

    tools: list[str] = []
    structured: bool = False
    name: str = ""


class Attach(msgspec.Struct):
    session: Name | None = None
    profile: Name | None = None
    cwd: Annotated[str, Meta(pattern="^/[^\\x00]*$", max_length=4096)] | None = None
    client: Name | None = None
    version: Name | None = None
    previous: Name | None = None
    limits: dict[str, str] = {}
    settings: dict[str, str] = {}
    host: Host | None = None
    environment: dict[str, str] | None = None
    umask: Annotated[int, Meta(ge=0, le=0o777)] | None = None
    lends_openai: bool = msgspec.field(default=False, name="lendsOpenai")

    def __post_init__(self) -> None:
        if not self.limits.keys() <= set(LIMITS):
            raise ValueError(f"`limits` may hold only {', '.join(LIMITS)}")


class Lending(msgspec.Struct):
    number: int
    credential: Credential | None = None


def _groups(names: list[str]) -> frozenset[str]:
    if unknown := next((name for name in names if name not in (*GROUPS, "all")), None):
        message = f"There is no group of tools {unknown[:60]!r}; use all, or some of {', '.join(GROUPS)}."
        raise ToolError("invalid_arguments", message)
    return frozenset(GROUPS if "all" in names else names)


class Lifecycle(Protocol):
    """What clients can ask of the daemon as a whole."""

    def reload(self) -> dict[str, list[str]]: ...
    def exit(self) -> None: ...
    async def make_way_for(self, version: str | None) -> None: ...


class ControlMethods:
    def __init__(self, services: Services, lifecycle: Lifecycle) -> None:
        self._services = services
        self._config, self._sessions, self._status = services.config, services.sessions, services.status
        self._supervisor, self._idle = services.supervisor, services.idle
        self._grants, self._lifecycle = services.grants, lifecycle

    @method("pifox/attach")
    async def attach(self, peer: Peer, params: Attach) -> object:
        await self._lifecycle.make_way_for(params.version)
        limits.require_enforced(self._config.settings, params.limits)
        peer.settings = ClientSettings(params.settings, Path(params.cwd) if params.cwd else peer.settings.cwd)
        if params.environment is not None:
            peer.settings.environment = params.environment
        if params.umask is not None:
            peer.settings.umask = params.umask
        peer.lends_openai = params.lends_openai
        if params.host:
            peer.groups, peer.is_structured = _groups(params.host.tools), params.host.structured
        session = peer.join(params.session, params.profile)
        if params.previous:
            self._grants.inherit(session.name, params.previous)
        session.client = params.client or session.client
        if params.host:
            note_host(peer, {"name": params.host.name or session.client})
        return {
            "session": session.name,
            "profile": session.profile,
            "version": VERSION,
            "protocol": PROTOCOL,
        }

    @method("pifox/release")
    async def release(self, peer: Peer, params: NoParams) -> object:
        self._sessions.end(peer.session)
        return {}

    @method("pifox/openai")
    async def lend(self, peer: Peer, params: Lending) -> object:
        peer.take_loan(params.number, params.credential)
        return {}

    @method("pifox/status")
    async def status(self, peer: Peer, params: NoParams) -> object:
        return self._status.describe()

    @method("pifox/start")
    async def start(self, peer: Peer, params: WithMeta) -> object:
        peer.settings.require_honoured(self._config.settings)
        self._supervisor.reset_backoff()
        self._idle.restart()
        folders.require_own(peer.session.profile)
        self._sessions.last_profile = peer.session.profile
        await self._supervisor.browser(reporter(peer, params), peer.session.profile)
        return self._status.describe()

    @method("pifox/prepare")
    async def prepare(self, peer: Peer, params: NoParams) -> object:
        """A hint that a page is about to be asked for. That call will hear of whatever is in the way."""
        session = peer.session
        peer.settings.require_honoured(self._config.settings)
        if session.profile != folders.CHROME and not self._sessions.refusal(session):
            self._sessions.note_use(session)
            self._idle.restart()
            self._supervisor.start_soon(session.profile)
        return {}

    @method("pifox/stop")
    async def stop(self, peer: Peer, params: NoParams) -> object:
        await self._supervisor.stop("pifoxctl stop")
        return self._status.describe()

    @method("pifox/tools")
    async def all_tools(self, peer: Peer, params: NoParams) -> object:
        return tools.catalog(self._services.parts_of(peer.settings))

    @method("pifox/config")
    async def config(self, peer: Peer, params: NoParams) -> object:
        return {"settings": self._config.current.describe()}

    @method("pifox/reload")
    async def reload(self, peer: Peer, params: NoParams) -> object:
        return self._lifecycle.reload()

    @method("pifox/cleanup")
    async def cleanup(self, peer: Peer, params: NoParams) -> object:
        abandoned = [session for session in self._sessions if not session.connections]
        for session in abandoned:
            self._sessions.end(session)
        return {
            "sessions": len(abandoned),
            "files": await trio.to_thread.run_sync(files.prune, self._config.settings.home, 0),
        }

    @method("pifox/exit")
    async def exit_daemon(self, peer: Peer, params: NoParams) -> object:
        await self._supervisor.stop("the daemon was stopped")
        self._lifecycle.exit()
        return {}
