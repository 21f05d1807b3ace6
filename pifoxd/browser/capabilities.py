"""How engines and servers differ. Code asks what a browser can do, and never for its name or its back end."""

import msgspec

from pifoxd.common.errors import ToolError


class Capabilities(msgspec.Struct, frozen=True, kw_only=True):
    # Its own way to enter text in one go acts as an edit: it replaces the selection, obeys `maxlength`, and
    # presses no key. Without it, the in-page script enters the text.
    inserts_text: bool = True
    # A character that is not on a US keyboard can be typed in Playwright's way.
    types_any_character: bool = True
    # A key can go down and come up apart.
    holds_keys: bool = True
    # Two presses in a row count as a double click.
    counts_clicks: bool = True
    # A page keeps the focus, and so its open menus, when another page opens.
    keeps_focus: bool = True
    # The mouse input of all pages goes through one queue, which any of them can hold up.
    shares_mouse_queue: bool = False
    # What a script must start with to see the page's own variables.
    page_world_prefix: str = ""
    # History entries that a new page keeps when it first navigates.
    blank_history: int = 0
    # With many more cookies than this, it drops some. 0 if it does not.
    cookie_room: int = 0
    # Its pages read the daemon's clock.
    shares_clock: bool = True
    # It reports dialogs and lets them wait for an answer.
    reports_dialogs: bool = True
    # It reports a page's requests and console messages.
    reports_traffic: bool = True
    # It can make one page a touch device, or take it off the network. Without that, a script comes near.
    emulates_natively: bool = False
    # The mouse can go to any point, and its buttons down and up apart, as a person needs.
    takes_raw_input: bool = True
    # It sends a picture whenever the page changes, so that none need be asked for.
    casts: bool = False
    # A tab can be opened again after its page is lost.
    reopens: bool = True
    # Scripts can run where the page cannot see them.
    has_own_world: bool = True
    # It can print a page as a PDF.
    prints: bool = True
    # It can make a page dark, or reduce its motion.
    emulates_media: bool = True
    # It reports what a page sends: the bodies of requests, and WebSockets.
    reports_sent: bool = True
    # All its connections can be sent through our proxy, which enforces the host rules.
    takes_proxy: bool = True
    # Its logins are in our profile folders.
    uses_our_profiles: bool = True
    # For a refusal: what to call this browser, and what a user can do about it.
    called: str = "This browser"
    remedy: str = "choose another `engine`"

    def refusal(self, what: str) -> ToolError:
        return ToolError("unsupported", f"{self.called} cannot {what}; {self.remedy} for that.")


ENGINES = {
    "camoufox": Capabilities(
        inserts_text=False,
        types_any_character=False,
        keeps_focus=False,
        shares_mouse_queue=True,
        page_world_prefix="mw:",
        prints=False,
    ),
    "chromium": Capabilities(blank_history=1, cookie_room=3200, emulates_natively=True, casts=True),
    "firefox": Capabilities(
        inserts_text=False, counts_clicks=False, keeps_focus=False, emulates_media=False, reports_sent=False
    ),
    # The user's own Chrome, and a Chromium at `cdp_url`.
    "chrome": Capabilities(
        blank_history=1,
        emulates_natively=True,
        casts=True,
        takes_proxy=False,
        reopens=False,
        called="Your own Chrome",
        remedy="use another profile",
    ),
    "remote": Capabilities(
        blank_history=1,
        emulates_natively=True,
        casts=True,
        takes_proxy=False,
        shares_clock=False,
        called="A browser at `cdp_url`",
        remedy="unset that",
    ),
}
STOCK_CAMOFOX = Capabilities(
    holds_keys=False,
    takes_raw_input=False,
    has_own_world=False,
    shares_clock=False,
    reports_dialogs=False,
    reports_traffic=False,
    takes_proxy=False,
    uses_our_profiles=False,
    called="An adopted camofox",
    remedy="let PiFox start its own server",
)
