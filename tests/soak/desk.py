"""The soak's site. It counts each payment, and notices a login that has gone back to an older one."""

import json
import threading
import time
from collections import Counter
from contextlib import suppress
from http.cookies import SimpleCookie

PAGE = """<!doctype html><title>Desk of {who}</title><link rel=icon href=data:,><h1>Desk of {who}</h1>
<form method=post action=/pay><input type=hidden name=who value={who}><input name=token id=token aria-label=Token>
<button id=post>Pay by form</button></form>
<button id=fetch onclick="pay(token.value).then((said) => (out.value = said))">Pay by script</button>
<button id=login onclick="signIn()">Sign in</button><output id=out></output>
<script>
const post = (path, form) => fetch(path, {{method: 'POST', body: new URLSearchParams(form)}}).then((reply) => reply.text());
const pay = (token) => post('/pay', {{who: '{who}', token}});
const signIn = () => post('/login', {{who: '{who}'}}).then((n) => (out.value = 'Signed in ' + (localStorage.{who} = n)));
post('/stored', {{who: '{who}', saved: {saved}, found: localStorage.{who} ?? 0}});
</script>"""


class Desk:
    """Each sign-in gets the next number, as a session cookie and in local storage."""

    def __init__(self, site, profiles):
        self.payments = Counter()
        self.issued = {}  # (who, number): when
        self.saved = {}  # (kind, who): the highest number seen on disk
        self.saved_at = {}  # (kind, who, number): when
        self.lost = []
        self.checked = 0
        self._profiles = profiles
        self._closing = site.closing
        self.url = site.route(self._show, "/desk")
        for path, handler in ("/pay", self._pay), ("/login", self._log_in), ("/stored", self._stored):
            site.route(handler, path)
        threading.Thread(target=self._watch_disk, daemon=True).start()

    def _show(self, request):
        who = request.form["who"]
        cookie = SimpleCookie(request.headers.get("Cookie", "")).get(who)
        self._check("cookie", who, int(cookie.value) if cookie else 0, self.saved.get(("cookie", who), 0))
        request.reply(PAGE.format(who=who, saved=self.saved.get(("storage", who), 0)))

    def _stored(self, request):
        self._check("storage", request.form["who"], int(request.form["found"]), int(request.form["saved"]))
        request.reply()

    def _pay(self, request):
        self.payments[request.form.get("token", "")] += 1
        request.reply(f"Paid {request.form.get('token')} for {request.form['who']}")

    def _log_in(self, request):
        who = request.form["who"]
        number = 1 + sum(owner == who for owner, _ in list(self.issued))
        self.issued[who, number] = time.monotonic()
        request.reply(str(number), headers={"Set-Cookie": f"{who}={number}; Path=/; HttpOnly"})

    def _check(self, kind, who, found, saved):
        self.checked += saved > 0
        if found < saved:
            self.lost.append(f"{who}'s {kind} was {found} in the browser, after {saved} had been saved")

    def _watch_disk(self):
        while not self._closing.wait(0.1):
            for kind, files, key in (
                ("cookie", "*/cookies.json", "cookies"),
                ("storage", "*/storage/*.json", "localStorage"),
            ):
                for path in self._profiles.glob(files):
                    with suppress(FileNotFoundError):
                        for item in json.loads(path.read_text())[key]:
                            who, number = item["name"], int(item["value"])
                            self.saved[kind, who] = max(number, self.saved.get((kind, who), 0))
                            self.saved_at.setdefault((kind, who, number), time.monotonic())
