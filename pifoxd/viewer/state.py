"""All that the view's page shows, but for the picture."""

from typing import Any

from pifoxd.policy import stored_secrets
from pifoxd.sessions.session import Session
from pifoxd.tabs.tab import Tab
from pifoxd.tools.call import Services

DESKTOP = "screen"  # in place of a tab's id


def describe(services: Services) -> dict[str, Any]:
    sessions = [_session(services, one) for one in services.sessions if one.is_listed]
    return {
        "browser": services.supervisor.state.value,
        "sessions": stored_secrets.of(services.config.settings).hide(sessions),
    }


def _session(services: Services, session: Session) -> dict[str, Any]:
    running = session.holdings.describe()
    return {
        "name": session.name,
        "client": session.client,
        "profile": session.profile.partition(":")[0],
        "isLocked": bool(services.sessions.refusal(session)),
        "tabs": [
            *map(_tab, session.tabs),
            *(_desktop(one["name"]) for one in running if one["part"] == "desktop"),
        ],
        "commands": [one["name"] for one in running if one["part"] == "shell"],
        "recent": [one._asdict() for one in reversed(session.recent)],
    }


def _tab(tab: Tab) -> dict[str, Any]:
    dialog = tab.live and tab.live.activity.dialog
    return {
        "id": tab.id,
        "title": tab.title,
        "url": tab.url[:500],
        "opener": tab.opener,
        "isOpen": bool(tab.live),
        "isHeld": tab.handoff.is_held,
        "reason": tab.handoff.reason,
        "dialog": {"kind": dialog.kind, "text": dialog.text} if dialog else None,
        "alert": tab.last_alert if tab.handoff.is_held else "",
    }


def _desktop(apps: str) -> dict[str, Any]:
    """As a tab that can only be watched."""
    return {
        "id": DESKTOP,
        "title": "Desktop",
        "url": apps,
        "isOpen": True,
        "isHeld": False,
        "reason": "",
        "isDesktop": True,
    }
