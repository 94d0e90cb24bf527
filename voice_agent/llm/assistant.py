"""Everything that a language model does for the person: rewrites, summaries and answers to side questions.

Each job has a deadline, is recorded with its cost, can be cancelled, and fails with one sentence that holds no key.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from voice_agent.domain.effects import Research, Rewrite, Summarise
from voice_agent.domain.events import JobSaid, JobStepped, LlmChanged, Problem
from voice_agent.domain.failure import Failure
from voice_agent.domain.ports import Post
from voice_agent.domain.settings import Settings
from voice_agent.english.narration.speakable import speakable
from voice_agent.english.sentences import about_models
from voice_agent.llm import prompts
from voice_agent.llm.errors import Cause, ProviderError
from voice_agent.llm.provider import ModelTask, Provider
from voice_agent.llm.selection import ProviderConfig, select_provider
from voice_agent.llm.spoken_opening import SpokenOpening
from voice_agent.llm.tiers import tier_for
from voice_agent.llm.tools import Toolbox
from voice_agent.storage.paths import Paths
from voice_agent.storage.usage import ModelCall, Tokens, Usage, cost_usd
from voice_agent.text.printable import printable
from voice_agent.text.secrets import masked

MAX_DRAFT_CHARS = 60_000
MAX_REPLY_CHARS = 200_000
CHECK_TIMEOUT_S = 30
STALL_S = 30  # a model may think for long, but its reply opens at once and its text flows
_SHORT_TOKENS = 1024  # leaves room for a model whose thinking cannot be turned off
_RESEARCH_TOKENS = {"fast": 4_000, "research": 8_000, "deep": 16_000}
_Say = Callable[[str], None]


@dataclass
class _Job:
    """Observes a provider at work, and collects its answer."""

    check_cap: Callable[[float], None]
    used: Callable[[str, Tokens, bool], None]
    noticed: _Say
    opening: SpokenOpening | None
    on_step: _Say | None
    stall: asyncio.Timeout = field(default_factory=lambda: asyncio.timeout(None))
    _pieces: list[str] = field(default_factory=list)
    _length: int = 0
    _thinking: bool = False  # local models write their thoughts into the reply

    def expect_more(self, soon: bool) -> None:
        if not self.stall.expired():
            self.stall.reschedule(asyncio.get_running_loop().time() + STALL_S if soon else None)

    def began(self) -> None:
        self.expect_more(False)

    def about_to_pay(self, unrecorded_usd: float = 0, /) -> None:
        self.check_cap(unrecorded_usd)

    def wrote(self, text: str) -> None:
        self.expect_more(bool(text))
        self._length += len(text)
        if self._length > MAX_REPLY_CHARS:
            raise ProviderError(Cause.GARBLED, "the reply did not end")
        if self._thinking or (text.lstrip().startswith("<think>") and not self.answer):
            _, closed, text = text.partition("</think>")
            self._thinking = not closed
        if text:
            self._pieces.append(text)
            if self.opening:
                self.opening.add(text)

    def stepped(self, step: str) -> None:
        self.expect_more(False)
        self._pieces.clear()
        if self.opening:
            self.opening.restart()
        if step and self.on_step:
            self.on_step(step)

    @property
    def answer(self) -> str:
        return printable("".join(self._pieces)).strip()


class Assistant:
    def __init__(self, settings: Settings, paths: Paths, post: Post, relay: tuple[str, str] | None = None) -> None:
        """`relay` is the address and token of a relay sign-in."""
        self._settings, self._paths, self._post = settings.llm, paths, post
        self._usage = Usage(paths)
        self._loading: asyncio.Future[Provider] | None = None
        self._notices: set[str] = set()
        self.problem = ""  # why the provider that the settings ask for cannot be used
        try:
            self._config = select_provider(settings, paths, relay)
        except Failure as failure:
            self._config, self.problem = None, str(failure)

    def configure(self, settings: Settings) -> None:
        """Takes up the person's answer to `offer`. Another provider needs another Assistant."""
        before, self._settings = self._settings, settings.llm
        if before.use_agent != settings.llm.use_agent:
            self._announce()

    @property
    def available(self) -> bool:
        return self._config is not None and (self._settings.use_agent == "yes" or not self._config.needs_consent)

    @property
    def fallback_agent(self) -> str:
        """The agent that `auto` would use if the person agrees."""
        return self._config.service if self._config and self._config.needs_consent else ""

    @property
    def offer(self) -> str:
        """That agent, while the person has not said whether it may."""
        return self.fallback_agent if self._settings.use_agent == "ask" else ""

    @property
    def label(self) -> str:
        """Which model is in use, and who pays."""
        if self.offer:
            return f"No language model until you agree to use {self.offer}"
        return self._chosen().label if self.available else "No language model"

    async def start(self) -> None:
        self._announce()
        if self.problem:
            self._post(Problem(self.problem))

    async def check(self) -> None:
        """Make one very small call."""
        await self._run(self._job("check"), self._quick_task(prompts.CHECK, "Are you there?"), CHECK_TIMEOUT_S)

    async def rewrite(self, order: Rewrite) -> str:
        if len(order.draft) + len(order.instruction) > MAX_DRAFT_CHARS:
            raise Failure(about_models.DRAFT_TOO_LONG)
        task = self._quick_task(prompts.REWRITE[order.purpose], prompts.rewrite_message(order), len(order.draft) // 2)
        text = await self._run(self._job(order.purpose), task, self._settings.rewrite_timeout_s)
        return text.removeprefix("<draft>").removesuffix("</draft>").strip()

    async def summarise(self, order: Summarise) -> str:
        """A sentence or two, ready to speak."""
        task = self._quick_task(prompts.SUMMARISE, prompts.summary_message(order))
        text = await self._run(self._job("summary"), task, self._settings.rewrite_timeout_s)
        spoken: list[str] = []
        opening = SpokenOpening(spoken.append)
        opening.add(text)
        opening.finish(text)
        return " ".join(spoken)

    async def research(self, order: Research, folder: Path) -> str:
        """Posts the short answer sentence by sentence, and returns the whole of it as Markdown."""
        tier, effort = tier_for(order.question)
        model, message = self._chosen().models[tier], prompts.research_message(order, folder)
        task = ModelTask(model, effort, prompts.RESEARCH, message, _RESEARCH_TOKENS[tier], Toolbox(folder, self._paths))
        opening = SpokenOpening(lambda sentence: self._post(JobSaid(order.job, sentence)))
        job = self._job("question", opening, lambda step: self._post(JobStepped(order.job, step)))
        answer = await self._run(job, task, self._settings.research_timeout_s)
        opening.finish(answer)
        return answer

    async def close(self) -> None:
        loading, self._loading = self._loading, None
        if loading:
            await asyncio.wait([loading])
            if not loading.exception():
                await loading.result().close()

    def _chosen(self) -> ProviderConfig:
        if self._config is None or not self.available:
            raise Failure(self.problem or about_models.NO_MODEL)
        return self._config

    def _quick_task(self, instructions: str, message: str, extra_tokens: int = 0) -> ModelTask:
        return ModelTask(self._chosen().models["fast"], "none", instructions, message, _SHORT_TOKENS + extra_tokens)

    def _job(self, purpose: str, opening: SpokenOpening | None = None, on_step: _Say | None = None) -> _Job:
        check_cap = partial(self._usage.check_cap, self._settings.daily_cap_usd)
        return _Job(check_cap, partial(self._record, self._chosen().provider, purpose), self._notify, opening, on_step)

    def _record(self, provider: str, purpose: str, model: str, tokens: Tokens, paid: bool) -> None:
        self._usage.record(ModelCall(provider, model, purpose, tokens, cost_usd(model, tokens) * paid))
        self._announce()

    def _notify(self, notice: str) -> None:
        if notice not in self._notices:
            self._notices.add(notice)
            self._post(Problem(speakable(self._keyless(notice))))

    def _announce(self) -> None:
        self._post(LlmChanged(self.available, self.label, self._usage.today_usd(), self.offer))

    async def _run(self, job: _Job, task: ModelTask, timeout_s: float) -> str:
        self._loading = self._loading or asyncio.ensure_future(asyncio.to_thread(self._chosen().load))
        try:
            provider = await asyncio.shield(self._loading)  # other jobs wait for it too
            async with asyncio.timeout(timeout_s), job.stall:
                job.expect_more(not self._chosen().is_free)  # a local server is silent while it loads the model
                await provider.answer(task, job)
            if not job.answer:
                raise ProviderError(Cause.GARBLED, "the reply was empty")
            return job.answer
        except Failure:
            raise
        except ProviderError as error:
            failed = error
        except TimeoutError:
            failed = ProviderError(Cause.SLOW)
        except OSError as error:  # a program that won't start, or a disk too full for the record of costs
            failed = ProviderError(Cause.SYSTEM, repr(error))
        except Exception as error:  # the SDKs don't validate what they stream, so bad data may raise anything
            failed = ProviderError(Cause.GARBLED, repr(error))
        # Raised out here, so that it keeps no link to an exception that might quote the key.
        raise Failure(self._sentence(failed, task)) from RuntimeError(self._keyless(str(failed))[:1000])

    def _sentence(self, error: ProviderError, task: ModelTask) -> str:
        config = self._chosen()
        usual = config.key_rejected if error.cause is Cause.KEY else error.cause.value
        sentence = speakable(self._keyless(error.sentence)) or usual.format(service=config.service, model=task.model)
        return sentence[0].upper() + sentence[1:]

    def _keyless(self, text: str) -> str:
        key = self._chosen().key
        return printable(masked(text.replace(key, "[key]") if key else text))
