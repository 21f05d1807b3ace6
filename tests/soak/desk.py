"""The soak's site. It counts each payment, and notes which login each visit came with."""

import time
from collections import Counter
from http.cookies import SimpleCookie

DEFAULT = "default"  # what a form sends if its input was lost
PAGE = """<!doctype html><title>Desk of {who}</title><link rel=icon href=data:,><h1>Desk of {who}</h1>
<form method=post action=/pay><input type=hidden name=who value={who}>
<input name=token id=token aria-label=Token value={default}>
<button id=post>Pay by form</button><button id=get formmethod=get>Pay by address</button></form>
<button id=fetch onclick="pay(token.value).then((said) => (out.value = said))">Pay by script</button>
<button id=login onclick="signIn()">Sign in</button><output id=out></output>
<script>
const post = (path, form) => fetch(path, {{method: 'POST', body: new URLSearchParams(form)}}).then((reply) => reply.text());
const pay = (token) => post('/pay', {{who: '{who}', token}});
const opened = new Promise((done) => {{
  const asked = indexedDB.open('{who}');
  asked.onupgradeneeded = () => asked.result.createObjectStore('login');
  asked.onsuccess = () => done(asked.result);
}});
async function inStore(mode, ask) {{
  const work = (await opened).transaction('login', mode), asked = ask(work.objectStore('login'));
  return new Promise((done) => (work.oncomplete = () => done(asked.result)));
}}
async function signIn() {{
  const n = (localStorage.{who} = await post('/login', {{who: '{who}'}}));
  await inStore('readwrite', (store) => store.put(n, 0));
  out.value = 'Signed in ' + n;
}}
const local = localStorage.{who} ?? 0;
inStore('readonly', (store) => store.get(0)).then((n) => post('/stored', {{who: '{who}', at: '{at}', local, database: n ?? 0}}));
</script>"""


class Desk:
    """Each sign-in gets the next number: as a session cookie, in local storage and in IndexedDB.

    Each payment rotates a token, which is a lasting cookie.
    """

    def __init__(self, site):
        self.payments = Counter()
        self.issued = Counter()  # by kind and session
        self.visits = []  # (when, who, kind, number)
        self.url = site.route(self._show, "/desk")
        for path, handler in ("/pay", self._pay), ("/login", self._log_in), ("/stored", self._stored):
            site.route(handler, path)

    def _show(self, request):
        who, at, cookies = (
            request.form["who"],
            time.monotonic(),
            SimpleCookie(request.headers.get("Cookie", "")),
        )
        for kind, name in ("session cookie", who), ("rotating token", f"{who}-token"):
            self.visits.append((at, who, kind, int(cookies[name].value) if name in cookies else 0))
        request.reply(PAGE.format(who=who, at=at, default=DEFAULT), headers={"Cache-Control": "no-store"})

    def _stored(self, request):
        if form := request.form:
            for kind, name in ("local storage", "local"), ("IndexedDB", "database"):
                self.visits.append((float(form["at"]), form["who"], kind, int(form[name])))
        request.reply()

    def _pay(self, request):
        if not request.form:  # Its sender was killed before the body.
            return request.reply(status=400)
        token, who = request.form["token"], request.form["who"]
        self.payments[token] += 1
        self.issued["token", who] += 1
        number = self.issued["token", who]
        headers = {"Set-Cookie": f"{who}-token={number}; Path=/; Max-Age=99999", "Cache-Control": "no-store"}
        return request.reply(f"Paid {token} for {who}, token {number}", headers=headers)

    def _log_in(self, request):
        who = request.form.get("who")
        self.issued["login", who] += 1
        number = self.issued["login", who]
        request.reply(str(number), headers={"Set-Cookie": f"{who}={number}; Path=/; HttpOnly"})
