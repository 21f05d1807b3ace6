"""Ordinary pages: they have timers and beacons, and the article has latency too."""

import secrets

from tests.rig import PYTHON_DOCS

LATENCY, ASSET_LATENCY = 0.08, 0.15
ROWS, OPTIONS = 20_000, 50_000
PARAGRAPH = (
    "<p>The night train leaves at nine, crosses the pass before dawn, and reaches the coast by breakfast.</p>"
)
# It comes first in the large page, as camofox gives only 500 refs.
BUTTON = (
    "<button style='position: fixed; top: 50%; z-index: 9' "
    "onclick=\"this.nextSibling.value = 'Pressed ' + location.search.slice(1)\">Press</button><output></output>"
)
# What a script that looks at each element once must do.
BARE_WALK = """(() => {
  const began = performance.now(), seen = [];
  for (const el of document.querySelectorAll('*')) {
    if (getComputedStyle(el).display !== 'none') seen.push(el.getBoundingClientRect().top, el.firstChild?.data);
  }
  return seen.length && performance.now() - began;
})()"""


def analytics(site):
    """Each click sends a slow beacon and a pixel, and sets the idle timer again."""
    slow = site.serve("", delay=0.4)
    return f"""<script>{{
      let idle = setTimeout(() => {{}}, 30000);
      addEventListener('click', () => {{
        clearTimeout(idle);
        idle = setTimeout(() => {{}}, 30000);
        navigator.sendBeacon('{slow}');
        new Image().src = '{slow}?' + Math.random();
      }});
    }}</script>"""


def small(site, *, is_bare=False):
    body = f"<h1>Small</h1><p>Some text and <a href=/>a link</a>.</p><input aria-label=Name>{BUTTON}"
    clock = "<p id=clock></p><script>setInterval(() => clock.textContent = new Date().toLocaleTimeString(), 1000)</script>"
    return site.page(body if is_bare else body + clock + analytics(site))


def large(site):
    page = (PYTHON_DOCS / "library/stdtypes.html").read_text()
    return site.serve(
        page.replace("<body>", f"<body>{BUTTON}{analytics(site)}"), "/library/stdtypes-button.html"
    )


def article(site, *, is_styled=False):
    """A new one each time, with 30 images and 8 async scripts."""

    def asset(body, mime, delay=ASSET_LATENCY):
        return site.serve(body, mime=mime, delay=delay, headers={"Cache-Control": "no-store"})

    head = "".join(f"<script async src={asset('', 'text/javascript')}></script>" for _ in range(8))
    if is_styled:
        head = f"<link rel=stylesheet href={asset('p{margin:1em}', 'text/css', LATENCY)}>{head}"
    body = "".join(
        f"{PARAGRAPH * 2}<img src={asset('', 'image/png')} width=600 height=400>" for _ in range(30)
    )
    return site.page(
        f"{head}<nav><a href=/>Home</a></nav><article><h1>Night train</h1>{body}</article>", delay=LATENCY
    )


def table(site):
    """Its address, and the code in one of its rows."""
    codes = [secrets.token_hex(5) for _ in range(ROWS)]
    rows = "".join(
        f"<tr><td>{n}<td><a href=/order/{n}>Order {code}</a><td>{n % 97}.50<td><button>Ship</button>"
        for n, code in enumerate(codes)
    )
    return site.page(f"<h1>Orders</h1><table><tr><th>No<th>Order<th>Sum<th>{rows}</table>"), codes[
        ROWS * 7 // 8
    ]


def choice(site):
    options = "".join(f"<option value={n}>Town {n}" for n in range(OPTIONS))
    return site.page(f"<label>Town <select>{options}</select></label>")
