"""Host rules, grants and secrets as pure functions. Nothing here opens a connection."""

import base64
import html
import json
import time
from pathlib import Path
from urllib.parse import quote, quote_plus

import pytest
import trio
from hypothesis import given
from hypothesis import strategies as st

from pifoxd.browser.activity import Event
from pifoxd.browser.host_guard import HostGuard
from pifoxd.common import hosts, logs
from pifoxd.common.config import Secret, Settings
from pifoxd.common.errors import ToolError
from pifoxd.common.hosts import METADATA_NETWORKS
from pifoxd.policy.limits import require_enforced
from pifoxd.policy.masking import MASK, Masker
from pifoxd.policy.rules import Rules
from pifoxd.policy.stored_secrets import StoredSecrets
from pifoxd.policy.urls import web_address
from pifoxd.sessions.grants import Grants

DEFAULT = Rules((), (), METADATA_NETWORKS)


def settings(**values):
    return Settings(home=Path(), cache=Path(), socket=Path(), **values)


@pytest.mark.parametrize(
    "host",
    [
        *("169.254.169.254", "169.254.0.1:8080", "169.254.169.254.", "2852039166", "0xA9FEA9FE"),
        *("0251.0376.0251.0376", "169.254.43518", "%31%36%39.254.169.254", "１６９。２５４。１６９。２５４"),
        *("[::ffff:169.254.169.254]", "[::ffff:a9fe:a9fe]", "[64:ff9b::a9fe:a9fe]", "[fe80::1]"),
        *("[fd00:ec2::254]", "100.100.100.200", "Metadata.Google.Internal."),
        *("good.test@169.254.169.254", "169.254.169.254\\@good.test", "169.254.169.254#@good.test"),
    ],
)
def test_metadata_is_blocked_however_it_is_spelt(host):
    assert "blocked_networks" in DEFAULT.url(f"http://{host}/latest")


@pytest.mark.parametrize(
    "host", ["localhost:3000", "127.0.0.1", "[::1]:8", "10.0.0.1", "169.255.0.1", "a_b.test"]
)
def test_other_hosts_are_open(host):
    assert DEFAULT.url(f"https://{host}/") is None


@pytest.mark.parametrize(
    "url",
    [
        "file:///etc/passwd",
        " FILE:/x",
        "fi\nle:/x",
        "javascript:f()",
        "data:,x",
        "view-source:http://a.test",
        "about:config",
    ],
)
def test_only_http_and_https(url):
    with pytest.raises(ToolError, match="Only http and https"):
        web_address(url)


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("shop.test", "shop.test a.b.shop.test SHOP.test.:81", "badshop.test shop.test.evil.test"),
        ("*.shop.test", "www.shop.test", "shop.test"),
        ("https://Shop.test/", "shop.test", "test"),
        ("bücher.test", "xn--bcher-kva.test BÜCHER.test", "bucher.test"),
        ("straße.test", "xn--strae-oqa.test", "strasse.test"),
        ("localhost:3000", "localhost:3000", "localhost localhost:3001"),
        ("shop.test:80", "shop.test", "shop.test:443"),
        ("10.0.0.0/8", "10.9.8.7 0xa000001 [::ffff:10.0.0.1]", "11.0.0.1 10.0.0.1.test"),
        ("[::1]:80", "[0:0::1]", "[::2]"),
        ("*", "a.test 1.2.3.4", ""),
    ],
)
def test_patterns(pattern, inside, outside):
    allow, deny = Rules((pattern,), (), ()), Rules((), (pattern,), ())
    for host in inside.split():
        assert not allow.url(f"http://{host}/") and deny.url(f"ws://{host}/"), host
    for host in outside.split():
        assert allow.url(f"http://{host}/") and not deny.url(f"ws://{host}/"), host


@pytest.mark.parametrize(
    "text", ["a.test b.test", "a.test;b.test", "a.test/path", "shop*", "a.test:0", "10.0.*"]
)
def test_a_pattern_that_would_match_nothing_is_an_error(text):
    with pytest.raises(ValueError, match="not a host pattern"):
        hosts.pattern(text)


def test_denial_and_blocked_networks_beat_an_allowance():
    rules = Rules(("*",), ("admin.shop.test", "10.0.0.0/8"), METADATA_NETWORKS)
    assert not rules.url("http://shop.test/")
    assert rules.url("http://admin.shop.test/") and rules.url("http://169.254.1.1/")
    assert rules.address("10.1.1.1", 80) and not rules.address("11.1.1.1", 80)


@given(st.text("ab.:[]@%\\/#?0x19é。 ", max_size=20))
def test_an_allow_list_lets_no_odd_address_through(text):
    assert Rules(("shop.test",), (), ()).url(f"http://{text}")


def test_the_guard_objects_to_what_answered_or_was_shown():
    guard = HostGuard(DEFAULT, is_proxied=False)
    assert not guard.objects_to("reached", Event(url="http://192.0.2.1"))
    assert not guard.objects_to("request", Event(url="mailto:a@a.test", main=True))
    assert guard.objects_to("reached", Event(url="http://169.254.169.254"))
    assert HostGuard(DEFAULT, is_proxied=True).objects_to("navigated", Event(url="file:///etc/passwd"))


@pytest.mark.parametrize(
    ("held", "wanted", "served"),
    [
        ({}, {"PIFOX_DENY_HOSTS": "a.test"}, False),
        ({"deny_hosts": ("a.test", "b.test")}, {"PIFOX_DENY_HOSTS": " a.test,"}, True),
        ({}, {"PIFOX_ALLOW_HOSTS": "a.test"}, False),
        ({"allow_hosts": ("a.test", "b.test")}, {"PIFOX_ALLOW_HOSTS": "a.test"}, False),
        ({"allow_hosts": ("a.test",)}, {"PIFOX_ALLOW_HOSTS": "a.test, b.test"}, True),
        ({}, {"PIFOX_LOCKED_PROFILES": "bank"}, False),
        ({}, {"PIFOX_ALLOW_HOSTS": " "}, True),
    ],
)
def test_a_daemon_serves_only_clients_whose_limits_it_holds(held, wanted, served):
    if served:
        require_enforced(settings(**held), wanted)
    else:
        with pytest.raises(ToolError, match=next(iter(wanted))):
            require_enforced(settings(**held), wanted)


async def test_grants(tmp_path, autojump_clock, monkeypatch):
    locked, grants = settings(locked_profiles=("bank",)), Grants(tmp_path)

    def may(session="a", profile="bank", grants=grants):
        return grants.refusal(locked, session, profile) is None

    assert may(profile="pi") and not may()
    grants.authorize(locked, "a", "bank", 10)
    assert may() and not may("b")
    await trio.sleep(9)
    grants.authorize(locked, "a", "bank", 100)
    await trio.sleep(99)
    assert may(), "the older grant's end must not count"
    assert not may(grants=Grants(tmp_path)), "a restart ends it"
    await trio.sleep(2)
    assert not may() and not grants.held

    grants.authorize(locked, "a", "bank", 100)
    with monkeypatch.context() as asleep:
        woken = time.time() + 101
        asleep.setattr(time, "time", lambda: woken)
        assert not may()

    grants.revoke("a")
    assert not may() and not may(profile="pi") and not may(profile="pi", grants=Grants(tmp_path))
    grants.authorize(locked, "a", "pi", 10)
    assert may(profile="pi") and not may()
    await trio.sleep(11)
    assert not may(profile="pi")
    grants.authorize(locked, "a", "pi", None)
    assert may(profile="pi", grants=Grants(tmp_path))


@pytest.mark.parametrize(
    ("site", "own", "foreign"),
    [
        (
            "shop.test",
            "https://shop.test",
            "http://shop.test https://a.shop.test https://shop.test:8443 null",
        ),
        ("*.shop.test", "https://shop.test https://a.shop.test", "https://badshop.test http://a.shop.test"),
        (
            "http://localhost:3000/login",
            "http://localhost:3000",
            "http://localhost:3001 http://127.0.0.1:3000",
        ),
    ],
)
def test_a_secret_is_released_only_on_its_site(site, own, foreign):
    named = StoredSecrets({"shop": Secret(site, "hush-hush")})
    assert {named.release("shop", origin, masked=True) for origin in own.split()} == {"hush-hush"}
    for origin in foreign.split():
        with pytest.raises(ToolError, match="belongs to"):
            named.release("shop", origin, masked=True)


@given(st.text("abc12 &<\"'\\/%+é😀.*", min_size=4, max_size=12).map("p{}w".format))
def test_a_password_is_masked_in_its_usual_spellings(password):
    secrets = Masker()
    secrets.add(password)
    for spell in str, quote, quote_plus, html.escape, lambda text: json.dumps(text)[1:-1]:
        assert secrets.hide(f"({spell(password)})") == f"({MASK})"
    assert secrets.hide(f"({password[:-1]}…") == f"({MASK}…"


def test_a_named_secret_is_masked_anywhere_in_a_value():
    hide = StoredSecrets({"shop": Secret("shop.test", "hush-hush")}).hide
    assert hide({"hush-hush": [1, base64.b64encode(b"hush-hush").decode()]}) == {MASK: [1, MASK]}


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ('{"url":"https://a.test/x?q=\\"hush\\"&b=hush","ms":3}', '{"url":"https://a.test/x","ms":3}'),
        ("GET wss://u:hush@hush@a.test/#hush failed", "GET wss://a.test/ failed"),
        ('{"path":"/tabs?userId=hush"}', '{"path":"/tabs"}'),
        ("HTTP://A.test?hush", "HTTP://A.test"),
        ("Is it there? Yes.", "Is it there? Yes."),
    ],
)
def test_logs_keep_no_query(line, kept):
    assert logs.redact(line) == kept
