"""Solves MiniWoB++ tasks from tool results alone: python -m tests.bench.miniwob

The tasks are those of the `miniwob` wheel (Farama Foundation, MIT), which is fetched on first use. Calls
and bytes count from the first snapshot on; loading, starting and scoring an episode are the harness's.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.bench import agent as agents
from tests.bench.miniwob_tasks import TASKS
from tests.rig import ROOT

VERSION = "1.1.0"


def pages():
    home = ROOT / ".cache" / f"miniwob-{VERSION}"
    if not home.exists():
        home.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home.parent) as draft:
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
            subprocess.run([*pip, "--dest", draft, f"miniwob=={VERSION}"], check=True)
            shutil.unpack_archive(next(Path(draft).glob("*.whl")), Path(draft, "all"), "zip")
            if not home.exists():  # another test worker may have been quicker
                Path(draft, "all", "miniwob", "html").rename(home)
    return home


def episode(agent, site, folder, task, seed):
    def evaluate(expression):
        return agent.client.call("camofox_evaluate", expression=expression).data["result"]

    agent.client.call("camofox_create_tab", url=agents.serve(site, folder, f"miniwob/{task}.html"))
    evaluate(f"Math.seedrandom({seed}); core.EPISODE_MAX_TIME = 600000; core.startEpisodeReal()")
    agent.look()
    TASKS[task](agent)
    return evaluate("WOB_DONE_GLOBAL && WOB_RAW_REWARD_GLOBAL === 1")


if __name__ == "__main__":
    parser = agents.options(__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(1, 6))
    given = parser.parse_args()
    sys.exit(agents.run(given, pages(), TASKS, episode, given.seeds))
