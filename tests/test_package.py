import os
import re
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_installs_outside_the_checkout_and_gives_the_tour(tmp_path):
    tools = os.environ | {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    pins = tmp_path / "pins.txt"
    subprocess.run(["uv", "build", "-q", "--wheel", "--out-dir", tmp_path], cwd=ROOT, check=True)
    export = ["uv", "export", "-q", "--frozen", "--no-hashes", "--no-emit-workspace", "-o", pins]
    subprocess.run(export, cwd=ROOT, check=True)
    [wheel] = tmp_path.glob("*.whl")
    subprocess.run(["uv", "tool", "install", "-q", "-c", pins, wheel], cwd=tmp_path, env=tools, check=True)
    assert not list(tmp_path.glob("tools/*/lib/*/site-packages/fastapi"))

    with tempfile.TemporaryDirectory(dir="/tmp") as sockets:
        silent = {"PULSE_SERVER": f"unix:{sockets}/none", "TMUX_TMPDIR": sockets, "HOME": str(tmp_path)}
        environment = {name: os.environ[name] for name in ("PATH", "VYBESPK_MODELS")} | silent
        tour = subprocess.run([tmp_path / "bin/vybespk", "demo"], cwd=tmp_path, env=environment, capture_output=True)
    told = tour.stdout.decode()
    assert tour.returncode == 0, told + tour.stderr.decode()
    assert re.search(r"shoes.*\[aside\].*Draft: [^\n]*(five|5) seconds.*\[yes\].*words arrived", told, re.S), told


def test_the_lock_file_names_only_the_public_index():
    hosts = set(re.findall(r'"\w+://([^/"]*)', (ROOT / "uv.lock").read_text()))
    assert hosts == {"pypi.org", "files.pythonhosted.org"}
