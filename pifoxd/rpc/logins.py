"""Methods for people: grants, and what profiles hold. No tool leads here."""

import shutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Annotated, Any

import msgspec
import structlog
import trio
from msgspec import Meta

from pifoxd.browser.base import Browser
from pifoxd.config import Name
from pifoxd.errors import ToolError
from pifoxd.logins import cookie_file, importing, profiles
from pifoxd.rpc.mcp import WithMeta, reporter
from pifoxd.rpc.peer import Peer, method
from pifoxd.sessions import dispatch, store
from pifoxd.supervisor.states import State
from pifoxd.tools.call import Call

log = structlog.get_logger()
SECONDS = 600


class Revoke(msgspec.Struct, forbid_unknown_fields=True):
    session: Name | None = None


class Authorize(Revoke):
    profile: Name | None = None
    seconds: Annotated[float, Meta(gt=0, le=366 * 86400)] | None = None


class OfProfile(msgspec.Struct):
    profile: Name


class Import(WithMeta):
    cookies_path: str | None = None
    state: dict[str, Any] | None = None
    remove: tuple[dict[str, Any], ...] = ()
    domain_suffix: str | None = None


@method("pifox/authorize")
async def authorize(peer: Peer, params: Authorize) -> object:
    sessions, name = peer.daemon.sessions, params.session or peer.session.name
    known = next((one for one in sessions if one.name == name), None) or store.read(
        sessions.settings.home, name
    )
    profile = params.profile or (known.profile if known else sessions.settings.user_id)
    async with _failing_plainly():
        needed = sessions.grants.authorize(sessions.settings, name, profile, params.seconds)
    log.info("authorized", session=name, profile=profile, seconds=params.seconds)
    return {"session": name, "profile": profile, "needed": needed}


@method("pifox/revoke")
async def revoke(peer: Peer, params: Revoke) -> object:
    sessions, name = peer.daemon.sessions, params.session or peer.session.name
    log.info("revoked", session=name)
    async with _failing_plainly():
        try:
            sessions.grants.revoke(name)
        finally:
            sessions.enforce_locks()
    return {"session": name, "known": any(one.name == name for one in sessions)}


@method("pifox/import")
async def import_logins(peer: Peer, params: Import) -> object:
    sessions, session = peer.daemon.sessions, peer.session

    async def browser() -> Browser:
        return await sessions.supervisor.browser(reporter(peer, params))

    call = Call(session, peer.cwd, browser, lambda message: None)
    async with _failing_plainly():
        if profiles.is_throwaway(session.profile) and not session.named:
            raise ToolError(
                "invalid_arguments", "A throwaway profile would end with this import; name another."
            )
        with sessions.kept_up():
            if params.cookies_path:
                found = await importing.read(importing.find(call, params.cookies_path), params.domain_suffix)
            else:
                found = await trio.to_thread.run_sync(
                    cookie_file.from_json, params.state, params.domain_suffix
                )
            text, done = await importing.apply(call, found, params.remove)
    running = sessions.supervisor.running
    notices = running.take_notices(session.profile) if running else []
    return {"text": "\n".join([*notices, text]), **msgspec.to_builtins(done)}


@method("pifox/save")
async def save(peer: Peer, params: OfProfile) -> object:
    supervisor = peer.daemon.sessions.supervisor
    async with _failing_plainly():
        await supervisor.until(lambda: supervisor.state is not State.STOPPING)
        if supervisor.running:
            await supervisor.running.save_logins(params.profile, [])
    return {"adopted": bool(supervisor.server and supervisor.server.adopted)}


@method("pifox/delete")
async def delete(peer: Peer, params: OfProfile) -> object:
    sessions = peer.daemon.sessions
    supervisor, folder = sessions.supervisor, profiles.folder(sessions.settings.home, params.profile)
    async with _failing_plainly():
        await supervisor.until(lambda: supervisor.state is not State.STOPPING)
        if supervisor.server and supervisor.server.adopted:
            raise ToolError("unsupported", "An adopted camofox keeps its profiles itself; delete them there.")
        existed = folder.exists()
        for session in sessions:
            if session.profile == params.profile and session.present:
                sessions.release(session)
        if supervisor.running:
            await supervisor.running.drop(params.profile)
        else:
            with suppress(FileNotFoundError):
                shutil.rmtree(folder)
    log.info("profile deleted", profile=params.profile)
    return {"existed": existed}


@asynccontextmanager
async def _failing_plainly() -> AsyncIterator[None]:
    try:
        with trio.fail_after(SECONDS):
            yield
    except trio.TooSlowError:
        raise ToolError("timeout", f"That took over {SECONDS} s; try again.") from None
    except Exception as failure:
        raise dispatch.as_error(failure) from None
