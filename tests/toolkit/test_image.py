"""openai_generate_image, against a loopback model of OpenAI."""

import base64
from pathlib import Path

import pytest

from pifoxctl import Client
from tests.toolkit.openai import png

KEY = "sk-made-up"


@pytest.fixture
def client(home, openai, tmp_path):
    with Client(
        env=home.env | {"OPENAI_API_KEY": KEY, "PIFOX_OPENAI_URL": f"{openai.url}/v1"}, cwd=tmp_path
    ) as client:
        yield client


def test_an_image_is_saved_shown_and_edited(client, openai, tmp_path, fails):
    made = client.call("openai_generate_image", prompt="A fox", transparent_background=True)
    assert Path(made.data["path"]).read_bytes() == png() and made.images and "30x20" in made.text
    client.call("openai_generate_image", prompt="Blue", referenced_image_paths=[made.data["path"]])
    first, second = openai.requests
    assert (first["path"], first["background"], first["headers"]["Authorization"]) == (
        "/v1/images/generations",
        "transparent",
        f"Bearer {KEY}",
    )
    assert second["path"] == "/v1/images/edits" and second["images"][0]["image_url"].endswith(
        base64.b64encode(png()).decode()
    )
    (tmp_path / "notes.png").write_text("private")
    for code, path in ("invalid_arguments", "notes.png"), ("blocked", __file__):
        with fails(code):
            client.call("openai_generate_image", prompt="Blue", referenced_image_paths=[path])
    assert len(openai.requests) == 2


@pytest.mark.parametrize(
    "status, code",
    [(500, "unavailable"), (401, "unavailable"), (400, "invalid_arguments"), (None, "outcome_unknown")],
)
def test_a_failure_is_not_tried_again_and_shows_no_key(client, openai, fails, status, code):
    openai.image_status = status
    with fails(code) as caught:
        client.call("openai_generate_image", prompt="A fox")
    assert len(openai.requests) == 1 and KEY not in caught.value.text
