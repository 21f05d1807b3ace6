"""How the engines differ. Code asks what an engine can do, and never for its name."""

import msgspec


class Capabilities(msgspec.Struct, frozen=True, kw_only=True):
    # Its own way to enter text in one go acts as an edit: it replaces the selection, obeys `maxlength`, and
    # presses no key. Without it, the in-page script enters the text.
    inserts_text: bool = True
    # A character that is not on a US keyboard can be typed in Playwright's way.
    types_any_character: bool = True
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
    # Its pages read the daemon's clock.
    shares_clock: bool = True


ENGINES = {
    "camoufox": Capabilities(
        inserts_text=False,
        types_any_character=False,
        keeps_focus=False,
        shares_mouse_queue=True,
        page_world_prefix="mw:",
    ),
    "chromium": Capabilities(blank_history=1),
    "firefox": Capabilities(inserts_text=False, counts_clicks=False, keeps_focus=False),
}
REST = Capabilities(shares_clock=False)
