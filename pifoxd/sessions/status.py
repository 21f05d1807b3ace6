"""The daemon, the server and the sessions, as `pifox/status` gives them."""

import os
from typing import Any

import psutil
import trio

from pifoxd.common.config import LiveConfig, Part
from pifoxd.common.protocol import PROTOCOL, VERSION
from pifoxd.policy import stored_secrets
from pifoxd.sessions.idle import IdleClock
from pifoxd.sessions.session import Session
from pifoxd.sessions.sessions import Sessions
from pifoxd.supervisor.supervisor import Supervisor


class Status:
    def __init__(
        self,
        config: LiveConfig,
        sessions: Sessions,
        idle: IdleClock,
        supervisor: Supervisor,
        chrome: Supervisor,
        lent_parts: tuple[Part, ...],
    ) -> None:
        self._chrome, self._lent_parts = chrome, lent_parts
        self._config, self._sessions, self._idle, self._supervisor = config, sessions, idle, supervisor
        self._started_at = trio.current_time()
        self._process = psutil.Process()

    def describe(self, only: Session | None = None) -> dict[str, Any]:
        """With `only`, as that session may see it: without the tabs of others."""
        now, supervisor = trio.current_time(), self._supervisor
        stops_at = self._idle.stops_at(supervisor.started_at) if supervisor.running else None
        return {
            "daemon": {
                "pid": os.getpid(),
                "version": VERSION,
                "protocol": PROTOCOL,
                "uptime": round(now - self._started_at, 1),
                "clients": sum(one.connections for one in self._sessions),
                "memory": self._process.memory_info().rss,
                "toolkit": sorted({*self._config.settings.toolkit, *self._lent_parts}),
            },
            "server": supervisor.status() | {"stopsIn": stops_at and round(max(stops_at - now, 0), 1)},
            "chrome": self._chrome.state.value,
            "sessions": [
                self._session(one, with_tabs=only in (None, one), for_agent=bool(only))
                for one in self._sessions
                if one is only or one.is_listed
            ],
        }

    def _session(self, session: Session, *, with_tabs: bool, for_agent: bool) -> dict[str, Any]:
        secrets = stored_secrets.of(self._config.settings)
        tabs = [
            {"tabId": tab.id, "url": tab.hide(tab.url), "title": tab.hide(tab.title), "open": bool(tab.live)}
            | ({"url": "", "title": ""} if for_agent and tab.handoff.is_held else {})
            | ({"person": True} if tab.handoff.is_held else {})
            | ({"handoff": tab.handoff.reason} if tab.handoff.reason else {})
            for tab in session.tabs
        ]
        return {
            "name": session.name,
            "profile": session.profile,
            "client": session.client,
            "locked": bool(self._sessions.refusal(session)),
            "connections": session.connections,
            "calls": len(session.calls),
            "idle": 0.0 if session.calls else round(trio.current_time() - session.active_at, 1),
            "tabCount": len(tabs),
            "tabs": secrets.hide(tabs if with_tabs else []),
            "running": secrets.hide(session.holdings.describe() if with_tabs else []),
        }
