import functools
from contextlib import ExitStack
from itertools import count

import pytest

from tests.rig import Home

NUMBERS = count()


@pytest.fixture(scope="module")
def shop(site):
    """`shop(path, host)` is a URL. `/in?user=NAME` signs in, in three ways, and `/who` says who has."""

    def sign_in(request):
        user = request.form["user"]
        # Two spellings, as the headers go through a dict.
        cookies = {"Set-Cookie": f"sid={user}; HttpOnly", "set-cookie": f"kept={user}; Max-Age=9999"}
        request.reply(
            f"<script>localStorage.token = '{user}'; fetch('/done-{user}')</script>", headers=cookies
        )

    def who(request):
        cookies = " ".join(sorted(request.headers.get("Cookie", "").split("; ")))
        request.reply(f"<pre>{cookies}</pre><script>seen = localStorage.token</script>")

    site.route(sign_in, "/in")
    site.route(who, "/who")
    return lambda path, host="shop.localhost": f"http://{host}:{site.port}{path}"


@pytest.fixture(scope="module")
def own_homes():
    """One for each engine, for a module whose tests kill things."""
    with ExitStack() as stack:
        yield functools.cache(lambda engine: stack.enter_context(Home(engine)))


@pytest.fixture
def profile():
    """One of this test's own, in a shared home."""
    return f"logins-{next(NUMBERS)}"
