"""Signing in with a cookie file."""

from typing import Annotated

from msgspec import Meta

from pifoxd.logins import importing
from pifoxd.logins.importing import Imported
from pifoxd.tools.call import Call
from pifoxd.tools.registry import Args, Reply, tool


class ImportCookies(Args):
    cookies_path: str
    domain_suffix: Annotated[str | None, Meta(description="Only this domain and its subdomains")] = None


@tool("camofox_import_cookies", "move", deadline=300)
async def import_cookies(call: Call, args: ImportCookies) -> Reply[Imported]:
    """Sign in with a cookies.txt or JSON cookie export. The login is kept."""
    path = importing.find(call, args.cookies_path)
    importing.refuse_profiles(call.settings.home, path)
    return Reply(*await importing.apply(call, await importing.read(path, args.domain_suffix)))
