"""A model that was downloaded once, on a machine that has lost its network."""

import os
import shutil
import socket
import subprocess
import sys

LOAD = """
from bench.core.hub import load_model, revision_of
load_model("made/up", "AutoModel", unused="pooler")
print(revision_of("made/up"))
"""


def test_a_cached_model_loads_without_waiting_for_the_hub(tiny, tmp_path):
    commit, repository = "a" * 40, tmp_path / "models--made--up"
    shutil.copytree(tiny(), repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(commit)
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))  # and does not listen
        hub = f"http://127.0.0.1:{refusing.getsockname()[1]}"
        variables = {"HF_HUB_CACHE": str(tmp_path), "HF_ENDPOINT": hub, "HF_HUB_OFFLINE": "0"}
        variables |= {"HF_HUB_DISABLE_TELEMETRY": "1", "no_proxy": "*", "NO_PROXY": "*"}
        done = subprocess.run(
            [sys.executable, "-c", LOAD],
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=120,
        )
    assert done.stdout.strip() == commit, done.stderr
    assert "Retrying" not in done.stderr
