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
from voice_agent.english.speakable import speakable
from voice_agent.llm import prompts
from voice_agent.llm.choice import ProviderChoice, choose
from voice_agent.llm.errors import Cause, ProviderError
from voice_agent.llm.narration import Narrator
from voice_agent.llm.provider import ModelTask, Provider
from voice_agent.llm.tiers import tier_for
from voice_agent.llm.tools import Toolbox
from voice_agent.storage.paths import Paths
from voice_agent.storage.usage import ModelCall, Tokens, Usage, cost_usd
from voice_agent.text.printable import printable
from voice_agent.text.secrets import masked

NO_MODEL = "No language model is set up, so run vybespk setup to choose one."
MAX_DRAFT_CHARS = 60_000
MAX_REPLY_CHARS = 200_000
CHECK_TIMEOUT_S = 30
STALL_S = 30  # a model may think for long, but its reply opens at once and its text flows
_SHORT_REPLY_TOKENS = 1024  # leaves room for a model whose thinking cannot be turned off
_RESEARCH_TOKENS = {"fast": 4_000, "research": 8_000, "deep": 16_000}


@dataclass
class _Job:
    """Observes a provider at work, and collects its answer."""

    check_cap: Callable[[float], None]
    used: Callable[[str, Tokens, bool], None]
    noticed: Callable[[str], None]
    narrator: Narrator | None = None
    on_step: Callable[[str], None] | None = None
    expect_more: Callable[[bool], None] = lambda soon: None
    _pieces: list[str] = field(default_factory=list)
    _length: int = 0
    _thinking: bool = False  # local models write their thoughts into the reply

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
            if self.narrator:
                self.narrator.add(text)

    def stepped(self, step: str) -> None:
        self.expect_more(False)
        self._pieces.clear()
        if self.narrator:
            self.narrator.restart()
        if step and self.on_step:
            self.on_step(step)

    @property
    def answer(self) -> str:
        return printable("".join(self._pieces)).strip()


def _watch_for_stall(stall: asyncio.Timeout, on: bool) -> None:
    if not stall.expired():
        stall.reschedule(asyncio.get_running_loop().time() + STALL_S if on else None)


class Assistant:
    def __init__(self, settings: Settings, paths: Paths, post: Post, relay: tuple[str, str] | None = None) -> None:
        """`relay` is the address and token of a relay sign-in."""
        self._settings, self._paths, self._post = settings.llm, paths, post
        self._usage = Usage(paths)
        self._loading: asyncio.Future[Provider] | None = None
        self._notices: set[str] = set()
        self.problem = ""  # why the provider that the settings ask for cannot be used
        try:
            self._choice = choose(settings, paths, relay)
        except Failure as failure:
            self._choice, self.problem = None, str(failure)

    def configure(self, settings: Settings) -> None:
        """Takes up the person's answer to `offer`. Another provider needs another Assistant."""
        before, self._settings = self._settings, settings.llm
        if before.use_agent != settings.llm.use_agent:
            self._announce()

    @property
    def available(self) -> bool:
        return self._choice is not None and (self._settings.use_agent == "yes" or not self._choice.needs_consent)

    @property
    def fallback_agent(self) -> str:
        """The agent that `auto` would use if the person agrees."""
        return self._choice.service if self._choice and self._choice.needs_consent else ""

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
        task = ModelTask(self._chosen().models["fast"], "none", prompts.CHECK, "Are you there?", _SHORT_REPLY_TOKENS)
        await self._run(task, self._job("check"), CHECK_TIMEOUT_S)

    async def rewrite(self, order: Rewrite) -> str:
        if len(order.draft) + len(order.instruction) > MAX_DRAFT_CHARS:
            raise Failure("The draft is too long for a model to rewrite, so it stays in your words.")
        instructions, message = prompts.REWRITE[order.purpose], prompts.rewrite_message(order)
        room = _SHORT_REPLY_TOKENS + len(order.draft) // 2
        task = ModelTask(self._chosen().models["fast"], "none", instructions, message, room)
        text = await self._run(task, self._job(order.purpose), self._settings.rewrite_timeout_s)
        return text.removeprefix("<draft>").removesuffix("</draft>").strip()

    async def summarise(self, order: Summarise) -> str:
        """A sentence or two, ready to speak."""
        message = prompts.summary_message(order)
        task = ModelTask(self._chosen().models["fast"], "none", prompts.SUMMARISE, message, _SHORT_REPLY_TOKENS)
        text = await self._run(task, self._job("summary"), self._settings.rewrite_timeout_s)
        spoken: list[str] = []
        narrator = Narrator(spoken.append)
        narrator.add(text)
        narrator.finish(text)
        return " ".join(spoken)

    async def research(self, order: Research, folder: Path) -> str:
        """Posts the short answer sentence by sentence, and returns the whole of it as Markdown."""
        tier, effort = tier_for(order.question)
        message, toolbox = prompts.research_message(order, folder), Toolbox(folder, self._paths)
        task = ModelTask(
            self._chosen().models[tier], effort, prompts.RESEARCH, message, _RESEARCH_TOKENS[tier], toolbox
        )
        job = self._job("question")
        job.narrator = Narrator(lambda sentence: self._post(JobSaid(order.job, sentence)))
        job.on_step = lambda step: self._post(JobStepped(order.job, step))
        answer = await self._run(task, job, self._settings.research_timeout_s)
        job.narrator.finish(answer)
        return answer

    async def close(self) -> None:
        loading, self._loading = self._loading, None
        if loading:
            await asyncio.wait([loading])
            if not loading.exception():
                await loading.result().close()

    def _chosen(self) -> ProviderChoice:
        if self._choice is None or not self.available:
            raise Failure(self.problem or NO_MODEL)
        return self._choice

    def _job(self, purpose: str) -> _Job:
        provider = self._chosen().provider

        def used(model: str, tokens: Tokens, paid: bool) -> None:
            self._usage.record(ModelCall(provider, model, purpose, tokens, cost_usd(model, tokens) * paid))
            self._announce()

        return _Job(partial(self._usage.check_cap, self._settings.daily_cap_usd), used, self._tell_once)

    def _tell_once(self, notice: str) -> None:
        if notice not in self._notices:
            self._notices.add(notice)
            self._post(Problem(speakable(self._keyless(notice))))

    def _announce(self) -> None:
        self._post(LlmChanged(self.available, self.label, self._usage.today_usd(), self.offer))

    async def _run(self, task: ModelTask, job: _Job, timeout_s: float) -> str:
        self._loading = self._loading or asyncio.ensure_future(asyncio.to_thread(self._chosen().load))
        try:
            provider = await asyncio.shield(self._loading)  # other jobs wait for it too
            async with asyncio.timeout(timeout_s), asyncio.timeout(None) as stall:
                job.expect_more = partial(_watch_for_stall, stall)
                job.expect_more(not self._chosen().is_free)  # a local server is silent while it loads the model
                await provider.answer(task, job)
            if job.answer:
                return job.answer
            trouble = ProviderError(Cause.GARBLED, "the reply was empty")
        except Failure:
            raise
        except ProviderError as error:
            trouble = error
        except TimeoutError:
            trouble = ProviderError(Cause.SLOW)
        except OSError as error:  # a program that won't start, or a disk too full for the record of costs
            trouble = ProviderError(Cause.SYSTEM, repr(error))
        except Exception as error:  # the SDKs don't validate what they stream, so bad data may raise anything
            trouble = ProviderError(Cause.GARBLED, repr(error))
        # Raised out here, so that it keeps no link to an exception that might quote the key.
        raise Failure(self._sentence(trouble, task)) from RuntimeError(self._keyless(str(trouble))[:1000])

    def _sentence(self, trouble: ProviderError, task: ModelTask) -> str:
        choice = self._chosen()
        sentence = speakable(self._keyless(trouble.sentence)) or trouble.cause.value.format(
            service=choice.service, remedy=choice.remedy, model=task.model
        )
        return sentence[0].upper() + sentence[1:]

    def _keyless(self, text: str) -> str:
        key = self._chosen().key
        return printable(masked(text.replace(key, "[key]") if key else text))
