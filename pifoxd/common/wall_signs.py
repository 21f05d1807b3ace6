"""What a page shows of being a wall. `script/walls.js` gathers it, and `policy/walls.py` decides."""

import msgspec


class Signs(msgspec.Struct, rename="camel"):
    title: str = ""
    text: str = ""  # the start of what is visible
    prose: int = 0  # characters in sentences, outside forms and the site's header and footer
    paragraphs: int = 0  # of those, in an `article` or `main`
    frames: list[str] = []  # the addresses of those that are shown
    markup: list[str] = []  # ids, classes, form actions, field names and the addresses of scripts
    fields: int = 0  # in which a person could write, other than a challenge's answer
    passwords: int = 0  # fields for one that exists already
    is_login_aside: bool = False  # Their form stands apart from the page's subject.
    is_login_over: bool = False  # It is in a dialog.
