"""Methods for people: grants, the live view, and what profiles hold. No tool leads here."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Annotated, Any

import msgspec
import structlog
import trio
from msgspec import Meta

from pifoxd.common.config import Name
from pifoxd.common.errors import ToolError
from pifoxd.profiles import browser_folder, cookie_file, folders, importing
from pifoxd.rpc.peer import Peer
from pifoxd.rpc.progress import WithMeta, reporter
from pifoxd.rpc.router import NoParams, method
from pifoxd.sessions import store
from pifoxd.supervisor.states import State
from pifoxd.tools import results
from pifoxd.tools.call import Services

log = structlog.get_logger()
SECONDS = 600
OWN_SECONDS = 3600  # A grant of the user's own Chrome or application always has an end.


class Revoke(msgspec.Struct, forbid_unknown_fields=True):
    session: Name | None = None


class Authorize(Revoke):
    profile: Name | None = None
    app: Name | None = None
    seconds: Annotated[float, Meta(gt=0, le=366 * 86400)] | None = None


class OfProfile(msgspec.Struct):
    profile: Name


class Save(OfProfile):
    close: bool = False  # for a login window


class Import(WithMeta):
    cookies_path: str | None = None
    state: dict[str, Any] | None = None
    remove: tuple[dict[str, Any], ...] = ()
    domain_suffix: str | None = None


class LoginMethods:
    def __init__(self, services: Services, view_address: Callable[[], Awaitable[str]]) -> None:
        self._view_address = view_address
        self._config, self._sessions, self._grants = services.config, services.sessions, services.grants
        self._supervisor, self._idle = services.supervisor, services.idle

    @method("pifox/authorize")
    async def authorize(self, peer: Peer, params: Authorize) -> object:
        settings, name = self._config.settings, params.session or peer.session.name
        if params.app:
            seconds: float | None = params.seconds or OWN_SECONDS
            self._grants.authorize_app(name, params.app, params.seconds or OWN_SECONDS)
            log.info("authorized", session=name, app=params.app, seconds=seconds)
            return {"session": name, "app": params.app, "needed": True, "seconds": seconds}
        known = self._sessions.get(name) or store.read(settings.home, name)
        profile = params.profile or (known.profile if known else settings.user_id)
        seconds = params.seconds or (OWN_SECONDS if profile == folders.CHROME else None)
        async with _as_tool_errors():
            needed = self._grants.authorize(settings, name, profile, seconds)
        log.info("authorized", session=name, profile=profile, seconds=seconds)
        return {"session": name, "profile": profile, "needed": needed, "seconds": seconds}

    @method("pifox/view")
    async def view(self, peer: Peer, params: NoParams) -> object:
        return {"url": await self._view_address()}

    @method("pifox/revoke")
    async def revoke(self, peer: Peer, params: Revoke) -> object:
        name = params.session or peer.session.name
        log.info("revoked", session=name)
        async with _as_tool_errors():
            try:
                self._grants.revoke(name)
            finally:
                self._sessions.enforce_locks()
        return {"session": name, "known": bool(self._sessions.get(name))}

    @method("pifox/import")
    async def import_logins(self, peer: Peer, params: Import) -> object:
        profile = peer.session.profile
        peer.settings.require_honoured(self._config.settings)
        folders.require_own(profile)
        if folders.is_throwaway(profile) and not peer.session.named:
            raise ToolError(
                "invalid_arguments", "A throwaway profile would end with this import; name another."
            )
        async with _as_tool_errors():
            with self._idle.working(then_leave=True):
                if params.cookies_path:
                    found = await importing.read(
                        importing.find(params.cookies_path, peer.settings.cwd), params.domain_suffix
                    )
                else:
                    found = await trio.to_thread.run_sync(
                        cookie_file.from_json, params.state, params.domain_suffix
                    )
                self._sessions.last_profile = profile
                get_browser = partial(self._supervisor.browser, reporter(peer, params), profile)
                text, done = await importing.apply(found, profile, get_browser, params.remove)
        browser = self._supervisor.running
        notices = browser.take_notices(profile) if browser else []
        return {"text": "\n".join([*notices, text]), **msgspec.to_builtins(done)}

    @method("pifox/save")
    async def save(self, peer: Peer, params: Save) -> object:
        supervisor = self._supervisor
        async with _as_tool_errors():
            await supervisor.until(lambda: supervisor.state not in (State.STARTING, State.STOPPING))
            if supervisor.running and params.close:
                await supervisor.running.close_profile(params.profile)
            elif supervisor.running:
                await supervisor.running.save_logins(params.profile, [])
        return {"adopted": supervisor.keeps_own_profiles}

    @method("pifox/delete")
    async def delete(self, peer: Peer, params: OfProfile) -> object:
        supervisor, folder = self._supervisor, folders.folder(self._config.settings.home, params.profile)
        async with _as_tool_errors():
            await supervisor.until(lambda: supervisor.state is not State.STOPPING)
            if supervisor.keeps_own_profiles:
                raise ToolError(
                    "unsupported", "An adopted camofox keeps its profiles itself; delete them there."
                )
            existed = folder.exists()
            for session in self._sessions:
                if session.profile == params.profile:
                    session.forget_storage()
                    self._sessions.release(session)
            store.forget_storage(self._config.settings.home, params.profile)
            if supervisor.running:
                await supervisor.running.close_profile(params.profile)
            folders.require_not_lent(folder)
            browser_folder.delete(folder)
        log.info("profile deleted", profile=params.profile)
        return {"existed": existed}


@asynccontextmanager
async def _as_tool_errors() -> AsyncIterator[None]:
    try:
        with trio.fail_after(SECONDS):
            yield
    except trio.TooSlowError:
        raise ToolError("timeout", f"That took over {SECONDS} s; try again.") from None
    except Exception as failure:
        raise results.as_error(failure) from None
