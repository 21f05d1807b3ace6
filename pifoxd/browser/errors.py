"""What a page's or a browser's methods raise, besides `ToolError`.

BrowserError
  PageLost        the page, the browser or the server is lost; what was sent may or may not have run
  DocumentGone    the document was replaced, or is about to be
  DialogOpen      the page is stopped until its dialog is answered
  BrowserRefused  the browser gave an error
"""

from pifoxd.common.errors import ToolError
from pifoxd.common.quote import quote


class BrowserError(Exception):
    def as_error(self) -> ToolError:
        """What an agent is told if nothing handles this."""
        raise NotImplementedError


class PageLost(BrowserError):
    def as_error(self) -> ToolError:
        return ToolError("unavailable", "The browser was lost meanwhile; try again.")


class DocumentGone(BrowserError):
    def as_error(self) -> ToolError:
        return ToolError("timeout", "The tab is between two pages; take a snapshot, then try again.")


class DialogOpen(BrowserError):
    def as_error(self) -> ToolError:
        return ToolError("dialog_open", "A dialog is open; answer it with camofox_act: accept or dismiss.")


class BrowserRefused(BrowserError):
    def as_error(self) -> ToolError:
        return ToolError("unavailable", f"The browser refused ({quote(str(self), 300)}); try again.")
