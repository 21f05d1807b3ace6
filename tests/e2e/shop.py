"""Who is signed in to the `shop` fixture, in a page and on disk."""

from pifoxd.profiles import folders
from tests.rig import Tab, wait_for


def who(client, url):
    """The cookies that the site gets on a first request, and the token that its first script finds."""
    tab = Tab(client, url)
    found = tab.js("[document.querySelector('pre').textContent, window.seen ?? null]")
    tab.call("close_tab")
    return tuple(found)


def signed(user):
    return f"kept={user} sid={user}", user


def on_disk(home, profile):
    found = folders.read(folders.folder(home.path, profile))
    items = [item for one in found.origins for item in one["localStorage"]]
    return {one["name"]: one["value"] for one in found.cookies + items}


def saved(home, profile, user):
    wait_for(lambda: on_disk(home, profile) == {"sid": user, "kept": user, "token": user})
