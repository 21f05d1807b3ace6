import re
from pathlib import Path

import msgspec
import pytest
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from pifoxd.common import config

KEYS = [field.name for field in msgspec.structs.fields(config.Settings)]
CLEAN = '# café\nengine = "chromium"\nport = 9400\nkeep_alive = true\nallow_hosts = ["a.test", "*.b.test"]\n'


@pytest.fixture
def load(tmp_path):
    def load(text="", **environ):
        (tmp_path / "config.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return config.load({"PIFOX_HOME": str(tmp_path), **environ})

    return load


def test_defaults_need_no_file(tmp_path):
    settings = config.load({"PIFOX_HOME": str(tmp_path / "new"), "XDG_CACHE_HOME": "/c"}).settings
    assert (settings.socket, settings.cache) == (tmp_path / "new/pifoxd.sock", Path("/c/pifox"))
    assert (settings.engine, settings.humanize, settings.idle_shutdown_ms) == ("camoufox", 0, 600_000)


def test_the_environment_beats_the_file_unless_it_is_empty(load):
    loaded = load(CLEAN, PIFOX_PORT=" 9500 ", PIFOX_ENGINE="", KAGI_TOKEN="k")
    rows = {row["key"]: (row["value"], row["source"]) for row in loaded.describe()}
    assert rows["port"] == (9500, "environment")
    assert rows["engine"] == ("chromium", "config.toml")
    assert rows["user_id"] == ("pi", "default")
    assert loaded.settings.kagi_token == "k"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.replace("9400", '"9400"').replace("true", '"Yes"'),
        CLEAN.replace("true", "1"),
        CLEAN.replace('"chromium"', '"Chromium "'),
        CLEAN.replace('["a.test", "*.b.test"]', '"a.test, *.b.test,"'),
        CLEAN + 'url = ""\n',
    ],
)
def test_other_spellings_mean_the_same(load, text):
    assert load(text).settings == load(CLEAN).settings


@pytest.mark.parametrize(
    ("word", "value"), [("1", True), ("TRUE", True), ("on", True), ("0", False), ("No", False)]
)
def test_switches(load, word, value):
    assert load(PIFOX_KEEP_ALIVE=word).settings.keep_alive is value


def test_paths_in_the_file_are_relative_to_it(load, tmp_path):
    settings = load(
        'cache = "c"\nupload_folders = ["~/up"]\nbrowser = "chromium"\nnode = "bin/node"'
    ).settings
    assert (settings.cache, settings.node) == (tmp_path / "c", tmp_path / "bin/node")
    assert settings.upload_folders == (Path.home() / "up",)
    assert settings.browser == Path("chromium")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('engin = "firefox"', "unknown key 'engin'. Did you mean 'engine'"),
        ("PIFOX_PORT = 1", "Did you mean 'port'"),
        ('[pifox]\nengine = "firefox"', "unknown key 'pifox'. The file has no sections"),
        ('engine = "chrome"', "engine: .*Use one of: camoufox, chromium, firefox"),
        ("engine = firefox", "line 1"),
        ("port = 70000", "port: .*65535"),
        ('idle_shutdown_ms = "10m"', "idle_shutdown_ms: "),
        ("humanize = nan", "humanize: "),
        ('url = "localhost:9000"', "url: .*starts with http"),
        ('url = "http://host:port"', "url: "),
        ('access_key = "clé"', "access_key: "),
        ("cache = 5", "cache: "),
        ('cache = "~no-such-user/x"', "cache: "),
        ('cache = "a\\u0000b"', "cache: "),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        pytest.param("a = " + "[" * 5000, "config.toml", id="deep"),
        pytest.param("#" * (config.MAX_FILE + 1), "limit of 1 MB", id="large"),
    ],
)
def test_a_mistake_is_named(load, text, message):
    with pytest.raises(config.ConfigError, match=message):
        load(text)


def test_a_bad_variable_is_named(load):
    with pytest.raises(config.ConfigError, match=r"^PIFOX_PORT: "):
        load(PIFOX_PORT="http")


def test_secrets_are_masked(load):
    loaded = load('access_key = "hunter2"\nurl = "https://me:hunter2@camofox.test/"', KAGI_TOKEN="hunter2")
    assert "hunter2" not in str(loaded.describe())
    assert "camofox.test" in str(loaded.describe())


@hypothesis_settings(
    derandomize=True,
    max_examples=300,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    key=st.sampled_from(KEYS),
    value=st.recursive(st.text() | st.integers() | st.booleans() | st.floats(), st.lists, max_leaves=3),
)
def test_any_value_loads_or_is_refused_by_name(load, key, value):
    try:
        load(b"%s = %s" % (key.encode(), msgspec.json.encode(value))).describe()
    except config.ConfigError as error:
        assert key in str(error) or "line 1" in str(error)


def test_the_manual_names_every_setting():
    manual = (Path(__file__).parents[2] / "docs/configuration.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \| `(\w+)` \|", manual, re.MULTILINE)
    assert sorted(rows) == sorted((key, config.variable(key)) for key in KEYS)


def test_a_bad_secret_is_named_but_not_shown(load):
    with pytest.raises(config.ConfigError, match=r"secrets\.shop: .*`site` must be") as caught:
        load('[secrets.shop]\nsite = "ftp://shop.test"\nvalue = "hush-hush"\n')
    assert "hush" not in str(caught.value)
    loaded = load(PIFOX_SECRETS='{"shop": {"site": "shop.test", "value": "hush-hush"}}')
    assert loaded.settings.secrets["shop"].value == "hush-hush"
    assert "hush" not in str(loaded.describe())
