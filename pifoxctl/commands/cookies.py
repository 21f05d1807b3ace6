"""Sign a profile in with cookies.

  pifoxctl cookies import FILE [--domain example.com]
  pifoxctl cookies import --from firefox --domain example.com

FILE is a cookies.txt, or the JSON of a browser extension or of Playwright. --from reads your everyday
browser: firefox, chrome, chromium, brave or edge. --browser-profile names a folder other than its default.
"""

from pathlib import Path
from typing import Any

from pifoxctl import terminal
from pifoxctl.arguments import UsageError, choice, parse
from pifoxctl.client import Client
from pifoxctl.errors import PifoxError

OPTIONS = "[--domain=DOMAIN] [--from=BROWSER] [--browser-profile=FOLDER] [--profile=NAME] [--json]"


def run(argv: list[str]) -> int:
    given = parse(argv, f"cookies import [FILE] {OPTIONS}", __doc__)
    try:
        return _import(given)
    except PifoxError as error:
        if "json" in given:
            terminal.say_json({"error": {"code": error.code, "message": error.text}, "text": error.text})
        raise


def _import(given: dict[str, str]) -> int:
    choice(given["import"], "import")
    if ("file" in given) == ("from" in given):
        raise UsageError("Give either a FILE, or --from and --domain.")
    if "file" in given:
        source = {"cookiesPath": given["file"], "domainSuffix": given.get("domain")}
        return send(source, given)
    return send({"state": {"cookies": _from_browser(given)}}, given)


def send(source: dict[str, Any], given: dict[str, str]) -> int:
    with Client(profile=given.get("profile"), client="pifoxctl") as client, terminal.Progress() as progress:
        done = client.request("pifox/import", source, progress)
    terminal.say_json(done) if "json" in given else terminal.say(done["text"])
    return 0


def _from_browser(given: dict[str, str]) -> list[dict[str, Any]]:
    from pifoxd.common.errors import ToolError
    from pifoxd.profiles import cookie_file, system_browser

    browser = choice(given["from"].lower(), *system_browser.BROWSERS)
    if "domain" not in given:
        raise UsageError("--from needs --domain, so that agents get one site's login and not all of them.")
    folder = Path(given["browser-profile"]).expanduser() if "browser-profile" in given else None
    try:
        domain = cookie_file.domain_of(given["domain"])
        found = system_browser.cookies(browser, domain, folder)
    except ToolError as error:
        raise PifoxError(error.code, error.message) from None
    if not found:
        hint = "Sign in there first; a browser can take 30 s to write a new login down."
        raise PifoxError("not_found", f"{browser} has no cookies for {domain}. {hint}")
    return found
