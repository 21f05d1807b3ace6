"""Secrets from the config, which an agent types by name and never sees."""

import base64
import functools
from collections.abc import Mapping
from typing import Any

from pifoxd.common.config import Secret, Settings
from pifoxd.common.errors import ToolError
from pifoxd.common.hosts import is_site
from pifoxd.common.quote import address, quote
from pifoxd.policy.masking import Masker


class StoredSecrets:
    def __init__(self, secrets: Mapping[str, Secret]) -> None:
        self.secrets = secrets
        self._masks = Masker(most=None)
        for secret in secrets.values():
            self._masks.add(secret.value)
            self._masks.add(base64.b64encode(secret.value.encode()).decode().rstrip("="))
            if secret.user:
                self._masks.add(
                    base64.b64encode(f"{secret.user}:{secret.value}".encode()).decode().rstrip("=")
                )

    def find(self, name: str) -> Secret:
        if secret := self.secrets.get(name):
            return secret
        known = ", ".join(f"{key} ({one.site})" for key, one in self.secrets.items())
        advice = f"`text` must be one of: {known}" if known else "the user can add one to the config"
        raise ToolError("invalid_arguments", f"There is no secret of that name; {advice}.")

    def release(self, name: str, origin: str, *, masked: bool) -> str:
        """The value, for a field in a frame of `origin`."""
        secret = self.find(name)
        if not is_site(secret.site, origin):
            where = f"belongs to {secret.site}, and this field to {address(origin)}"
            raise ToolError("blocked", f"The secret {quote(name)} {where}; nothing was typed.")
        if not (masked or secret.any_field):
            # Elsewhere a screenshot would show it, and the site might publish it.
            raise ToolError("blocked", f"The secret {quote(name)} goes only into a password field.")
        return secret.value

    def login_for(self, url: str) -> tuple[str, str] | None:
        """A user and a password for HTTP authentication there."""
        found = (one for one in self.secrets.values() if one.user and is_site(one.site, url))
        return next(((one.user or "", one.value) for one in found), None)

    def hide(self, value: Any) -> Any:
        """Any JSON value, without the secrets."""
        if isinstance(value, str):
            return self._masks.hide(value)
        if isinstance(value, dict):
            return {self.hide(key): self.hide(part) for key, part in value.items()}
        return [*map(self.hide, value)] if isinstance(value, list | tuple) else value


def of(settings: Settings) -> StoredSecrets:
    return _cached(tuple(settings.secrets.items()))


@functools.lru_cache(1)
def _cached(secrets: tuple[tuple[str, Secret], ...]) -> StoredSecrets:
    return StoredSecrets(dict(secrets))
