"""A place to run the real agent CLIs: a scratch home, a dummy key, the mock API and a private tmux server.

    with Sandbox("claude_code") as sandbox:
        sandbox.vybespk("start")
        sandbox.vybespk("send", "MOCK_SAY hello")
        assert sandbox.api.prompts() == ["MOCK_SAY hello"]

`python -m tests.support.sandbox` only installs the CLIs.
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self
from unittest import mock

import psutil
import tomlkit
from filelock import FileLock

from tests.support.cache import CACHE, MODELS
from tests.support.codex_home import lived_in_codex
from tests.support.lived_in import CLAUDE_STATE, write_claude_settings
from tests.support.mock_api import MockApi
from voice_agent.domain.agents import AgentKind
from voice_agent.storage.paths import Paths

PACKAGES: dict[AgentKind, str] = {
    "claude_code": "@anthropic-ai/claude-code@2.1.358",
    "codex": "@openai/codex@0.177.4",
    "acp": "opencode-ai@1.19.5",
}
DUMMY_KEY = "sk-ant-api03-dummy-00000000000000000000"
NEW_TMUX = CACHE / "tmux-3.6a"


def install(kind: AgentKind) -> Path:
    """The folder that holds the pinned CLI, which is fetched from npm the first time."""
    prefix = CACHE / "agents" / PACKAGES[kind].rpartition("/")[2]
    prefix.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix / "lock"):
        if not (prefix / "installed").exists():
            command = ["npm", "install", "--prefix", str(prefix), "--no-audit", "--no-fund", "--loglevel=error"]
            subprocess.run([*command, PACKAGES[kind]], check=True, stdout=subprocess.DEVNULL)
            (prefix / "installed").touch()
    return prefix / "node_modules" / ".bin"


def install_new_tmux() -> None:
    """Distributions lag years behind the tmux that Homebrew gives a Mac, so take one from conda-forge if we can."""
    if shutil.which("micromamba") and not (NEW_TMUX / "only" / "tmux").exists():
        package = NEW_TMUX.name.replace("-", "=")
        command = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(NEW_TMUX / "env")]
        subprocess.run([*command, "--channel", "conda-forge", package], check=True, stdout=subprocess.DEVNULL)
        (NEW_TMUX / "only").mkdir(exist_ok=True)  # keeps its dependencies' programs off the PATH
        (NEW_TMUX / "only" / "tmux").symlink_to(NEW_TMUX / "env" / "bin" / "tmux")


class Sandbox:
    """Vybespk's settings name the first of `kinds` as the agent, and no LLM. `project` is already trusted.

    `lived_in` gives the agents a person's own settings. `new_tmux` takes the one from conda-forge, if it is installed.
    """

    def __init__(
        self, *kinds: AgentKind, project: str = "project", lived_in: bool = False, new_tmux: bool = False
    ) -> None:
        kinds = kinds or ("claude_code",)
        programs = [install(kind) for kind in kinds if kind in PACKAGES]
        if new_tmux:
            programs.append(NEW_TMUX / "only")
        self.lived_in = lived_in
        # Not under TMPDIR, which on macOS is too long for a socket's path.
        self.root = Path(tempfile.mkdtemp(prefix="vyb-", dir="/tmp")).resolve()
        self.home = self.root / "home"
        self.api = MockApi()
        state = self.root / "App Support"  # on a Mac its path has a space
        self.paths = Paths(state, state, MODELS)
        self.env = self._environment(programs)
        for folder in (self.home / ".codex", self.home / ".claude", self.root / "tmp", self.paths.state):
            folder.mkdir(mode=0o700, parents=True)
        if lived_in:
            write_claude_settings(self.home)
        self._trusted: list[Path] = []
        self.project = self.add_project(project)
        self.configure(agent={"name": kinds[0]}, llm={"provider": "none"})
        if "acp" in kinds:
            self.configure(agent={"command": "opencode acp"})

    def __enter__(self) -> Self:
        self.api.__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        processes = list({*self.processes(), *self._started_here()})
        for process in processes:
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(processes, timeout=0.2)
        self.api.__exit__()
        shutil.rmtree(self.root, ignore_errors=True)

    def add_project(self, name: str, trusted: bool = True) -> Path:
        """Call this before starting an agent: it rewrites the CLIs' own settings."""
        folder = self.home / "code" / name
        folder.mkdir(parents=True)
        if trusted:
            self._trusted.append(folder)
        self._write_agent_settings()
        return folder

    def configure(self, **sections: dict[str, Any]) -> None:
        """Add to Vybespk's config.toml: `configure(agent={"claude_code_mode": "manual"})`."""
        file = self.paths.settings_file
        document = tomlkit.parse(file.read_text() if file.exists() else "")
        for name, values in sections.items():
            document.setdefault(name, tomlkit.table()).update(values)
        file.write_text(tomlkit.dumps(document))

    def configure_claude(self, file: Path | None = None, **settings: Any) -> None:
        """Add to the person's own Claude Code settings, or to those in `file`."""
        file = file or self.home / ".claude" / "settings.json"
        file.parent.mkdir(exist_ok=True)
        file.write_text(json.dumps((json.loads(file.read_text()) if file.exists() else {}) | settings))

    def subscribe_to_claude(self) -> None:
        """Sign Claude Code in to a plan, with a dummy token, in place of the API key."""
        login = {"accessToken": "sk-ant-oat01-dummy", "expiresAt": 2**42, "subscriptionType": "max"}
        login["scopes"] = ["user:inference", "user:profile"]
        (self.home / ".claude" / ".credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
        for environment in (self.env, os.environ):
            if environment.get("ANTHROPIC_API_KEY") == DUMMY_KEY:
                del environment["ANTHROPIC_API_KEY"]

    @contextlib.contextmanager
    def as_environment(self) -> Iterator[None]:
        """Give this process the sandbox's environment, for using a supervisor directly."""
        with mock.patch.dict(os.environ, self.env, clear=True):
            yield

    def vybespk(
        self, *arguments: str, cwd: Path | None = None, stdin: str = "", check: bool = True
    ) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-m", "voice_agent", *arguments]
        done = subprocess.run(
            command, env=self.env, cwd=cwd or self.project, input=stdin, capture_output=True, text=True, timeout=120
        )
        if check and done.returncode:
            raise RuntimeError(f"vybespk {arguments[0]} exited with {done.returncode}: {done.stderr}")
        return done

    def tmux(self, *arguments: str) -> str:
        """Look at the agent's screen or use its keyboard, as a person would."""
        command = ["tmux", "-L", "vybespk", *arguments]
        return subprocess.run(command, env=self.env, capture_output=True, text=True).stdout

    def processes(self) -> list[psutil.Process]:
        """The private tmux server, and everything that runs in it."""
        if pid := self.tmux("display-message", "-p", "#{pid}").strip():
            with contextlib.suppress(psutil.NoSuchProcess):
                server = psutil.Process(int(pid))
                return [server, *server.children(recursive=True)]
        return []

    def _started_here(self) -> Iterator[psutil.Process]:
        """Whatever has this scratch home, such as a daemon that has left tmux."""
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error, OSError):
                if process.pid != os.getpid() and process.environ().get("HOME") == str(self.home):
                    yield process

    def _environment(self, programs: list[Path]) -> dict[str, str]:
        tools = [Path(found).parent for name in ("node", "tmux", "git") if (found := shutil.which(name))]
        return {
            "PATH": os.pathsep.join(map(str, [*programs, Path(sys.executable).parent, *tools, "/usr/bin", "/bin"])),
            "HOME": str(self.home),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "TMPDIR": str(self.root / "tmp"),
            "TMUX_TMPDIR": str(self.root / "tmp"),
            "VYBESPK_HOME": str(self.paths.state),
            "VYBESPK_MODELS": str(MODELS),
            "HTTPS_PROXY": self.api.url,  # it refuses, so no CLI reaches its maker
            "NO_PROXY": "127.0.0.1,localhost",
            "ANTHROPIC_BASE_URL": self.api.url,
            "ANTHROPIC_API_KEY": DUMMY_KEY,
            "MOCK_API_KEY": DUMMY_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "IS_SANDBOX": "1",  # or Claude Code refuses bypass mode to root, which containers run as
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_offline": "true",  # OpenCode installs its plugin package as it starts
        }

    def _write_agent_settings(self) -> None:
        claude = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]]},
            "projects": {str(folder): {"hasTrustDialogAccepted": True} for folder in self._trusted},
        } | (CLAUDE_STATE if self.lived_in else {})
        provider = {"name": "mock", "base_url": f"{self.api.url}/v1", "env_key": "MOCK_API_KEY"}
        codex = {
            "model_provider": "mock",
            "analytics": {"enabled": False},
            "features": {"plugins": False, "apps": False},
            "model_providers": {"mock": provider | {"wire_api": "responses"}},
            "projects": {str(folder): {"trust_level": "trusted"} for folder in self._trusted},
        }
        if self.lived_in:
            codex |= lived_in_codex(self.home)
        opencode = {
            "model": "anthropic/claude-opus-5-5",
            "provider": {
                "anthropic": {"options": {"baseURL": f"{self.api.url}/v1"}, "models": {"claude-opus-5-5": {}}}
            },
            "permission": {"bash": "ask", "edit": "ask"},
        }
        (self.home / ".claude.json").write_text(json.dumps(claude))
        (self.home / ".codex" / "config.toml").write_text(tomlkit.dumps(codex))
        (self.home / ".config" / "opencode").mkdir(parents=True, exist_ok=True)
        (self.home / ".config" / "opencode" / "opencode.json").write_text(json.dumps(opencode))


if __name__ == "__main__":
    for agent_kind in PACKAGES:
        print(install(agent_kind))
