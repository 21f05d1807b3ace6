"""What the `console` and `network` groups share."""

from pifoxd.browser.interface import Page
from pifoxd.tabs import traffic
from pifoxd.tools.call import Call


async def watched_page(call: Call) -> tuple[Page, traffic.Hide]:
    """The tab's page, and what masks the credentials in its traffic."""
    page = await call.page()
    if not page.capabilities.reports_traffic:
        raise page.capabilities.refusal("report a page's console or requests")
    await page.check_hosts()
    call.address = None
    return page, await traffic.masker(page, call.session.profile, call.hide)
