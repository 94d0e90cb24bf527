"""The checks behind `doctor` and `setup`. Each tries the real thing; a Failure says what is wrong and the fix."""

import asyncio
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from voice_agent.account.client import RelayClient
from voice_agent.agents.client import launcher
from voice_agent.agents.client.folder_access import access_problem
from voice_agent.audio.io.devices.once import play, record
from voice_agent.cli.installing import Program, needed_programs
from voice_agent.domain.failure import Failure
from voice_agent.domain.intents import Context
from voice_agent.domain.settings import Settings
from voice_agent.llm.assistant import Assistant
from voice_agent.routing.remote import connect
from voice_agent.routing.rubric import situation
from voice_agent.runtime.fetching import needed_models, speaker_model
from voice_agent.storage.account import Account, llm_relay, load_account
from voice_agent.storage.paths import Paths
from voice_agent.storage.settings import default_settings, load_settings
from voice_agent.storage.voice_profiles import load_profiles

LISTEN_S = 1
ENOUGH_SPACE_BYTES = 200_000_000


@dataclass(frozen=True)
class Finding:
    name: str
    status: Literal["ok", "note", "failed"]
    detail: str


class Note(Failure):
    """Worth knowing, but Vybespk works."""


def examine(paths: Paths) -> Iterator[Finding]:
    yield (finding := _find("settings", partial(_settings_file, paths)))
    settings = load_settings(paths.settings_file) if finding.status == "ok" else default_settings()
    programs = needed_programs(settings.agent)
    checks: dict[str, Callable[[], str]] = {
        **{program.name: partial(_program, program) for program in programs},
        **({"agent": partial(_agent, settings)} if all(program.present for program in programs) else {}),
        **({"folder access": _folder_access} if shutil.which("tmux") else {}),
        "microphone": partial(_microphone, settings),
        "sound output": partial(_output, settings),
        "models": partial(_models, settings, paths),
        "your voice": partial(_enrolment, settings, paths),
        "language model": partial(_language_model, settings, paths),
        "decisions": partial(_decisions, settings, paths),
        "relay": partial(_relay, paths),
        "disk": partial(_disk, paths),
    }
    yield from (_find(name, check) for name, check in checks.items())


def assistant_for(settings: Settings, paths: Paths) -> Assistant:
    return Assistant(settings, paths, lambda _: None, llm_relay(paths, settings.llm.provider))


async def try_language_model(settings: Settings, paths: Paths) -> None:
    assistant = assistant_for(settings, paths)
    try:
        await assistant.check()
    finally:
        await assistant.close()


async def try_decision_model(service: Literal["jev", "openai"], paths: Paths) -> None:
    await connect(service, paths).ask(situation("Add a test.", Context()))


def _find(name: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(name, "ok", check())
    except (Failure, OSError) as problem:
        return Finding(name, "note" if isinstance(problem, Note) else "failed", str(problem))


def _settings_file(paths: Paths) -> str:
    load_settings(paths.settings_file)
    return str(paths.settings_file) if paths.settings_file.exists() else "the defaults"


def _program(program: Program) -> str:
    if not program.present:
        raise Failure(f"It is not installed. Install it with: {shlex.join(program.install)}")
    return "installed"


def _agent(settings: Settings) -> str:
    kind = settings.agent.name
    launch = launcher.prepare(kind, Path.cwd(), (), settings.agent, "")
    command = launch.command
    if kind in ("terminal", "acp"):
        return shlex.join(command)
    version = subprocess.run(
        [*command, "--version"], env=launch.environment, capture_output=True, text=True, stdin=subprocess.DEVNULL
    )
    if version.returncode:
        raise Failure(f"{command[0]} does not run. Reinstall it.")
    return version.stdout.strip()


def _folder_access() -> str:
    if problem := asyncio.run(access_problem(Path.cwd())):
        raise Failure(problem)
    return f"an agent can read {Path.cwd()}"


def _microphone(settings: Settings) -> str:
    name, samples = record(LISTEN_S, settings)
    if not samples.any():
        raise Failure(f"{name} delivers only silence. Unmute it, open the laptop's lid, or choose another.")
    return name


def _output(settings: Settings) -> str:
    play([], settings)
    return "it opens; hear it with vybespk voice-test"


def _models(settings: Settings, paths: Paths) -> str:
    for model in needed_models(settings):
        model.verify(paths)
    return str(paths.models)


def _enrolment(settings: Settings, paths: Paths) -> str:
    profiles, damaged = load_profiles(paths)
    if damaged:
        raise Failure(f"{damaged[0]} is damaged. Delete it, and run vybespk enroll.")
    if not profiles:
        raise Note("Nobody is enrolled, so every voice can approve. Run vybespk enroll.")
    speaker_model(settings).verify(paths)
    return "enrolled"


def _language_model(settings: Settings, paths: Paths) -> str:
    assistant = assistant_for(settings, paths)
    if assistant.offer:
        raise Note(f"{assistant.offer} can serve, once you agree. You are asked at your first side question.")
    if not assistant.available and not assistant.problem:
        raise Note("There is none, so side questions go unanswered. Choose one with vybespk setup.")
    asyncio.run(try_language_model(settings, paths))
    return assistant.label


def _decisions(settings: Settings, paths: Paths) -> str:
    if settings.llm.decisions in ("jev", "openai"):
        asyncio.run(try_decision_model(settings.llm.decisions, paths))
    return settings.llm.decisions


def _relay(paths: Paths) -> str:
    async def ask(account: Account) -> str:
        async with RelayClient(account.url, account.token) as client:
            await client.status()
        return f"{account.email} at {account.url}"

    account = load_account(paths)
    return asyncio.run(ask(account)) if account else "not signed in, which is fine"


def _disk(paths: Paths) -> str:
    free = shutil.disk_usage(paths.state).free
    if free < ENOUGH_SPACE_BYTES:
        raise Failure(f"Only {free // 1_000_000} MB is free for {paths.state}. Free some, so that drafts are saved.")
    return f"{free / 1e9:.0f} GB free"
