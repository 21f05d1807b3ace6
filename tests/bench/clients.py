"""What each way in costs: `python -m tests.bench.clients [ROUNDS]`. Run the host tests once first, for pi."""

import compileall
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from tests.hosts.rig import Pi
from tests.rig import ROOT, Home, Site

PIFOXCTL = str(Path(sys.executable).with_name("pifoxctl"))


def interleaved(rounds, **jobs):
    """Each job's median in ms. The first round only warms up."""
    times = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            began = time.perf_counter()
            job()
            times[name].append((time.perf_counter() - began) * 1000)
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}


def command_line(home, rounds):
    def run(*command):
        return lambda: subprocess.run(command, env=home.env, capture_output=True, check=True)

    site, client = Site(), home.client("cli")
    client.call(
        "camofox_create_tab", url=site.page("<button onclick='n++'>Go</button><script>n = 0</script>")
    )
    ms = interleaved(
        rounds,
        empty=run(sys.executable, "-c", ""),
        status=run(PIFOXCTL, "status"),
        click=run(PIFOXCTL, "click", "e1"),
        call=lambda: client.call("camofox_click", ref="e1"),
    )
    assert client.call("camofox_evaluate", expression="n").data["result"] == 2 * (rounds + 1)
    site.close()
    print(f"empty Python: {ms['empty']:.1f} ms")
    for name, cost in {"status": ms["status"], "click, beyond the call": ms["click"] - ms["call"]}.items():
        print(f"pifoxctl {name}: {cost:.1f} ms, {cost / ms['empty']:.2f}x")


def bridge(home):
    """Measured where it has had to start the daemon, which costs the most."""
    with subprocess.Popen(
        [PIFOXCTL, "mcp"], env=home.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as mcp:
        mcp.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}\n')
        mcp.stdin.flush()
        assert json.loads(mcp.stdout.readline())["result"]["tools"]
        print(f"pifoxctl mcp: {psutil.Process(mcp.pid).memory_info().rss / 1e6:.1f} MB resident")


def pi_start(home, rounds):
    command = [shutil.which("node"), ROOT / ".cache/hosts/node_modules/.bin/pi"]
    with tempfile.TemporaryDirectory() as folder:
        bare, ours = (Pi(command, Path(folder, name), home.env) for name in ("bare", "ours"))
        subprocess.run([PIFOXCTL, "install", "pi"], env=ours.env, check=True, capture_output=True)

        def start(pi, has_pifox):
            commands = pi.start("--no-session").ask("get_commands")["commands"]
            assert any(one["name"] == "pifox" for one in commands) == has_pifox
            pi.quit()

        ms = interleaved(rounds, bare=lambda: start(bare, False), ours=lambda: start(ours, True))
    print(f"pi, start to exit: {ms['bare']:.0f} ms alone, {ms['ours'] - ms['bare']:+.0f} ms with PiFox")


if __name__ == "__main__":
    rounds = int(sys.argv[1]) if sys.argv[1:] else 30
    compileall.compile_dir(ROOT / "pifoxctl", quiet=1)
    with Home() as home:
        pi_start(home, rounds)
        bridge(home)
        command_line(home, rounds)
