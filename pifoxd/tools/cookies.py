"""Signing in with a cookie file."""

from typing import Annotated

from msgspec import Meta

from pifoxd.profiles import folders, importing
from pifoxd.profiles.importing import Imported
from pifoxd.tools.call import Call
from pifoxd.tools.registry import Args, Reply, tool


class ImportCookies(Args):
    cookies_path: str
    domain_suffix: Annotated[str | None, Meta(description="Only this domain and its subdomains")] = None


@tool("camofox_import_cookies", "move", deadline=300, page_text="none")
async def import_cookies(call: Call, args: ImportCookies) -> Reply[Imported]:
    """Sign in with a cookies.txt or JSON cookie export. The login is kept."""
    folders.require_own(call.session.profile)
    path = importing.find(args.cookies_path, call.cwd)
    importing.refuse_profiles(call.settings.home, path)
    found = await importing.read(path, args.domain_suffix)
    return Reply(*await importing.apply(found, call.session.profile, call.browser))
