"""What `vybespk setup` asks and does. Each choice is saved as it is made, so stopping half-way loses nothing."""

import asyncio
import os
import sys
from collections.abc import Mapping

import typer

from voice_agent.agents.kinds import KINDS
from voice_agent.cli import account
from voice_agent.cli.checks import assistant_for, try_decision_model, try_language_model
from voice_agent.cli.installing import needed_programs, offer_to_install
from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_listener
from voice_agent.llm.selection import server_api
from voice_agent.runtime.control import request
from voice_agent.runtime.fetching import fetch_models
from voice_agent.storage.account import llm_relay, load_account
from voice_agent.storage.addresses import Service, host_of, is_vendor
from voice_agent.storage.keys import SERVER_VARIABLE, VARIABLES, key_url, load_key, save_key
from voice_agent.storage.paths import Paths
from voice_agent.storage.settings import load_settings, save_setting

AGENTS = {
    "claude_code": "Claude Code",
    "codex": "Codex",
    "acp": "An agent that speaks the Agent Client Protocol, such as OpenCode",
    "terminal": "Any other terminal program",
}
PROVIDERS = {
    "auto": "The first of: a relay sign-in, an API key, your agent's own account",
    "anthropic": "Claude, with an Anthropic API key",
    "openai": "GPT, with an OpenAI API key",
    "agent": "Your agent's own account",
    "relay": "A relay that your team or vendor runs",
    "none": "None: dictating, sending and approving work without one",
}
DECISION_MODELS = {
    "local": "This machine, so that talk with other people stays here",
    "jev": "JEV, which sees all that you say, asides too",
    "openai": "OpenAI Decisions, which sees all that you say, asides too",
}
SERVICES: dict[Service, str] = {"anthropic": "Anthropic", "openai": "OpenAI", "jev": "JEV"}


class Setup:
    def __init__(self, paths: Paths, ask: bool) -> None:
        self._paths, self._ask = paths, ask
        self._settings = load_settings(paths.settings_file)

    def run(self, preset: str | None) -> None:
        if preset == "anthropic":
            self._save("agent", "name", "claude_code")
            self._use_provider("anthropic")
            self._use_decision_model("jev")
        elif preset == "openai":
            self._save("agent", "name", "codex")
            self._use_provider("openai")
            self._save("llm", "decisions", "openai" if load_key(self._paths, "openai") else "local")
        elif self._ask:
            self._ask_choices()
        offer_to_install(self._settings.agent, self._ask)
        for missing in fetch_models(self._settings, self._paths, for_every_command=True):
            print(missing, file=sys.stderr)
        request(self._paths, {"do": "reload"})
        self.show()
        absent = " and ".join(each.name for each in needed_programs(self._settings.agent) if not each.present)
        lead = f"Install {absent} as above. Then try" if absent else "Ready. Try"
        print(f"\n{lead} `vybespk demo`, or run `vybespk` in a project's folder.")

    def show(self) -> None:
        settings, assistant = self._settings, assistant_for(self._settings, self._paths)
        rows = {
            "Agent": KINDS[settings.agent.name].title,
            "Language model": f"{settings.llm.provider}: {assistant.problem or assistant.label}",
            "Decisions": f"{settings.llm.decisions}: {DECISION_MODELS.get(settings.llm.decisions, 'all is dictation')}",
        }
        keys = {f"{name} key": load_key(self._paths, service) for service, name in SERVICES.items()}
        if url := settings.llm.base_url:
            keys["base_url key"] = load_key(self._paths, server_api(url), url)
        for name, key in keys.items():
            rows[name] = f"from {key.source}, for {host_of(key.url)}" if key else "none"
        rows |= {"Settings": str(self._paths.settings_file), "Models": str(self._paths.models)}
        print("\n".join(f"{name:16}{value}" for name, value in rows.items()))

    def _ask_choices(self) -> None:
        agent = _choose("Which agent do you use?", AGENTS, self._settings.agent.name)
        self._save("agent", "name", agent)
        if agent in ("acp", "terminal"):
            self._save("agent", "command", typer.prompt("Its command", self._settings.agent.command or None))
        question = "Which language model should see your drafts and side questions?"
        self._use_provider(_choose(question, PROVIDERS, self._settings.llm.provider))
        question = "Who should tell dictation from questions and asides?"
        self._use_decision_model(_choose(question, DECISION_MODELS, self._settings.llm.decisions))

    def _use_provider(self, provider: str) -> None:
        if provider == "relay" and not load_account(self._paths):
            account.login(typer.prompt("The relay's address"))
            if typer.confirm("Choose a plan or buy credit now?", default=False):
                account.buy()
        if provider == "relay" and (member := load_account(self._paths)) and member.own_keys:
            keyed = {name: PROVIDERS[name] for name in ("anthropic", "openai")}
            provider = _choose("Your plan uses your own key. Which?", keyed, "anthropic")
        self._save("llm", "provider", provider)
        if provider in SERVICES:
            self._get_key(provider, for_decisions=False)
        elif provider == "auto" and self._settings.llm.base_url and not llm_relay(self._paths, provider):
            self._get_key(server_api(self._settings.llm.base_url), for_decisions=False)
        elif provider == "auto" and (agent := assistant_for(self._settings, self._paths).fallback_agent):
            agreed = typer.confirm(about_listener.may_use_agent(agent), default=self._settings.llm.use_agent == "yes")
            self._save("llm", "use_agent", "yes" if agreed else "no")

    def _use_decision_model(self, model: str) -> None:
        usable = model not in SERVICES or bool(load_account(self._paths)) or self._get_key(model, for_decisions=True)
        self._save("llm", "decisions", model if usable else "local")

    def _get_key(self, service: Service, for_decisions: bool) -> bool:
        """Whether there is a key afterwards. A new one replaces the old only if it works, or if the person insists."""
        base_url = "" if for_decisions else self._settings.llm.base_url
        url, known = key_url(service, base_url), load_key(self._paths, service, base_url)
        name = SERVICES[service] if is_vendor(service, url) else host_of(url)
        variables = (SERVER_VARIABLE,) if base_url and not is_vendor(service, url) else VARIABLES[service]
        typed = ""
        if self._ask and not (known and known.source in variables):
            question = f"{name} API key (Enter {'keeps the saved one' if known else 'skips'})"
            typed = typer.prompt(question, "", hide_input=True, show_default=False).strip()
        if typed or known:
            name = "server's" if base_url else SERVICES[service]
            print(f"Testing the {name} key{f' from {known.source}' if known and not typed else ''}…", flush=True)
            works = self._try_key(service, name, {variables[0]: typed} if typed else {}, for_decisions)
            if typed and (works or typer.confirm("Save it all the same?", default=False)):
                save_key(self._paths, service, typed, base_url)
        return load_key(self._paths, service, base_url) is not None

    def _try_key(self, service: Service, name: str, typed: dict[str, str], for_decisions: bool) -> bool:
        os.environ.update(typed)  # the environment comes before the key file, which is thus left alone
        try:
            if for_decisions and service != "anthropic":
                asyncio.run(try_decision_model(service, self._paths))
            else:
                asyncio.run(try_language_model(self._settings, self._paths))
        except Failure as failure:
            print(f"The {name} key did not pass its test: {failure}", file=sys.stderr)
            return False
        finally:
            for variable in typed:
                del os.environ[variable]
        print(f"The {name} key works.")
        return True

    def _save(self, section: str, key: str, value: str) -> None:
        if getattr(getattr(self._settings, section), key) != value:
            self._settings = save_setting(self._paths.settings_file, section, key, value)


def _choose(question: str, options: Mapping[str, str], current: str) -> str:
    names = list(options)
    print(f"\n{question}", *(f"  {number}. {options[name]}" for number, name in enumerate(names, 1)), sep="\n")
    while True:
        number: int = typer.prompt("Number", names.index(current) + 1 if current in names else 1, type=int)
        if 1 <= number <= len(names):
            return names[number - 1]
        print(f"Choose a number from 1 to {len(names)}.")
