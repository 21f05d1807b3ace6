"""What the daemon and its clients must agree on. Every command imports this, so it imports nothing."""

VERSION = "0.1.0"
PROTOCOL = 1
# The settings that only take rights away. A client that has one in its environment sends it, and is refused by a
# daemon that is less strict.
LIMITS = ("PIFOX_ALLOW_HOSTS", "PIFOX_DENY_HOSTS", "PIFOX_BLOCKED_NETWORKS", "PIFOX_LOCKED_PROFILES")
# A client sends its variables that start so. They are its own, or else must be as the daemon has them.
SETTINGS = (
    "PIFOX_",
    "PROXY_",
    *("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy"),
    "CAMOFOX_LOCALE",
    "CAMOFOX_TIMEZONE",
    "PI_SEARCH_",
    "KAGI_TOKEN",
    "KAGI_API_KEY",
    "OPENAI_API_KEY",
)
