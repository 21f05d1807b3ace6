"""The form task: log in, fill eight fields, submit, and read the confirmation."""

import re
import secrets

from tests.bench.pages import analytics
from tests.rig import ref

LOGIN = {"Username": "ada", "Password": "correct horse"}
TEXTS = {
    "Name": "Ada Lovelace",
    "Email": "ada@example.test",
    "Phone": "555 0100",
    "Street": "12 Mill Lane",
    "City": "Leeds",
    "Notes": "Ring twice",
}
COUNTRY = "Norway"


def _inputs(names):
    return "".join(
        f"<p><label>{name} <input id={name} name={name} type={'password' if name == 'Password' else 'text'}></label>"
        for name in names
    )


class FormSite:
    def __init__(self, site):
        self.orders = {}
        self._analytics = analytics(site)
        self._done = site.route(self._order)
        self._form = site.route(self._show_form)
        login = site.route(self._log_in)
        page = f"<h1>Sign in</h1><form method=post action={login}>{_inputs(LOGIN)}<button id=go>Sign in</button></form>"
        self.url = site.page(page + self._analytics, title="Sign in")

    def check(self, text):
        """Fails unless `text` shows the number of an order that arrived whole."""
        assert self.orders.pop(re.search(r"Order (\w+) confirmed", text)[1]) == {
            **TEXTS,
            "Country": COUNTRY,
            "Terms": "on",
        }

    def _log_in(self, request):
        assert request.form == LOGIN
        request.reply(status=303, headers={"Location": self._form, "Set-Cookie": "shop=1; Path=/"})

    def _show_form(self, request):
        assert "shop=1" in request.headers["Cookie"]
        request.reply(
            f"<!doctype html><title>Order</title><h1>Order</h1><form method=post action={self._done}>{_inputs(TEXTS)}"
            f"<p><label>Country <select id=Country name=Country><option>France<option>Japan<option>{COUNTRY}</select></label>"
            "<p><label><input type=checkbox id=Terms name=Terms> Terms</label><p><button id=send>Send</button></form>"
            + self._analytics
        )

    def _order(self, request):
        self.orders[number := secrets.token_hex(3)] = request.form
        request.reply(f"<!doctype html><title>Thanks</title><h1>Order {number} confirmed</h1>")


def do_form_task(call, url):
    """As an agent does it with PiFox. `call(tool, arguments)` gives a result's text; so does this, for each call."""

    def step(action, line, **rest):
        return {"action": action, "ref": ref(results[-1], line), **rest}

    def typing(fields):
        return [step("type", f'textbox "{name}"', text=text) for name, text in fields.items()]

    results = [call("camofox_create_tab", {"url": url})]
    tab = re.search(r"Tab (\w+)", results[0])[1]
    results.append(
        call("camofox_act", {"tabId": tab, "steps": [*typing(LOGIN), step("click", 'button "Sign in"')]})
    )
    rest = [step("select", '"Country"', text=COUNTRY), step("check", '"Terms"'), step("click", '"Send"')]
    results.append(call("camofox_act", {"tabId": tab, "steps": [*typing(TEXTS), *rest]}))
    return results
