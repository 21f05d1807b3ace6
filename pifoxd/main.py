"""`pifoxd`: runs the daemon in the foreground."""

import argparse
import gc
import os
import resource
import sys
from contextlib import suppress

from pifoxd.common import client_settings, config, systemd
from pifoxd.common.protocol import VERSION
from pifoxd.rpc import claim, refusing

BAD_START = 2
LOCK_HELD = 3


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="pifoxd",
        description="Run the PiFox daemon in the foreground. Clients start it themselves when it is absent.",
    )
    parser.add_argument(
        "--on-demand", action="store_true", help="exit once there are no clients and no browser server"
    )
    parser.add_argument("--for-browser", action="store_true", help="begin to load the browser server at once")
    parser.add_argument("--version", action="version", version=VERSION)
    options = parser.parse_args()
    on_demand = options.on_demand
    os.umask(0o077)
    inherited = dict(os.environ)
    try:
        manager = systemd.Manager(on_demand=on_demand)
        if manager.listener and not refusing.until_config_is_good(manager, manager.listener):
            return 0
        starters = config.load().settings  # The starter hears of its own mistakes too.
        if not manager.listener:  # A systemd unit's variables are for all clients.
            client_settings.forget_starter(on_demand=on_demand)
        loaded = config.load()
        settings = loaded.settings
        lent_parts = (
            starters.toolkit if os.environ.get("PIFOX_TOOLKIT") != inherited.get("PIFOX_TOOLKIT") else ()
        )
        settings.home.mkdir(0o700, parents=True, exist_ok=True)
        if settings.home.stat().st_mode & 0o077:
            settings.home.chmod(0o700)
        claim.lock(settings.socket)
        claim.lock_home(settings.home)
        listener = manager.listener or claim.listen(settings.socket)
    except claim.Taken:
        print(f"pifoxd: another daemon, or systemd, serves {settings.socket}.", file=sys.stderr)
        return LOCK_HELD
    except (config.ConfigError, OSError) as error:
        print(f"pifoxd: {error}", file=sys.stderr)
        return BAD_START
    # `reload` must find the same file from any folder, and the caller's folder must be free to go.
    os.environ.update(
        {config.variable(key): str(getattr(settings, key)) for key in _paths_from_environment(loaded)}
    )
    os.chdir("/")
    _allow_descriptors(4096)

    # Clients can connect from here on, while the slow imports run. What they make is never garbage.
    gc.disable()
    sys.modules["rich"] = None  # type: ignore[assignment]  # structlog would load it, where it is installed.
    import trio

    async def serve() -> bool:
        from pifoxd.supervisor import node_process

        waiting = await node_process.start_ahead(settings) if options.for_browser else None
        from pifoxd.app import App
        from pifoxd.common import logs

        gc.freeze()
        gc.enable()
        logs.start(settings.home, settings.log_level, echo=not on_demand or bool(manager.listener))
        return await App(loaded, manager, lent_parts, waiting, on_demand=on_demand).run(listener)

    try:
        upgraded = trio.run(serve)
    finally:
        if not manager.listener:
            with suppress(OSError):
                settings.socket.unlink()
    if upgraded and not on_demand and not manager.listener:
        # Someone started this one to stay, and with settings that a client would not give it.
        os.execve(sys.executable, [sys.executable, "-P", "-m", "pifoxd"], inherited | os.environ)
    return 0


def _paths_from_environment(loaded: config.Config) -> list[str]:
    given = (key for key, source in loaded.sources.items() if source == "environment")
    return [key for key in given if isinstance(getattr(loaded.settings, key), os.PathLike)]


def _allow_descriptors(count: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft < count:
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (count if hard == resource.RLIM_INFINITY else min(count, hard), hard)
        )
