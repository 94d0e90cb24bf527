"""The panels around the transcript. Each draws its own part of the view, and only when that part changes."""

from collections.abc import Callable
from pathlib import Path

from textual.app import ComposeResult
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from voice_agent.domain.agents import AgentState
from voice_agent.domain.intents import Asking
from voice_agent.domain.view import AgentView, DraftView, View
from voice_agent.system import clock
from voice_agent.text.spoken import count
from voice_agent.text.tokens import whole_sentences
from voice_agent.tui.pager import Pager
from voice_agent.tui.text import one_line, plain, question_detail, shortened, with_change_marked

LEVEL_BARS = "▁▂▃▅▇"
LEVEL_EVERY_S = 0.2
ASKED_SHOWN = 600
ACTIVITY_STYLES = {"muted": "$text-error bold reverse", "hearing": "$text-accent", "listening": "$text-success"}
STATES = {
    AgentState.STARTING: ("◌", "starting", "$foreground-muted"),
    AgentState.TRUST: ("◆", "asks for trust", "$text-warning"),
    AgentState.READY: ("●", "ready", "$text-success"),
    AgentState.BUSY: ("◐", "working", "$text-primary"),
    AgentState.DIALOG: ("◆", "asking", "$text-warning"),
    AgentState.STOPPED: ("○", "stopped", "$text-error"),
}
QUESTION_TITLES = {
    Asking.SEND: "Send this?",
    Asking.PERMISSION: "Permission",
    Asking.DESTRUCTIVE: "Destructive request",
    Asking.CHOICE: "Choose",
    Asking.PLAN: "Plan",
    Asking.TRUST: "Folder trust",
    Asking.CONFIRM: "Confirm",
}


class Panel(Widget):
    FIELDS: tuple[str, ...] = ()  # those of the view that it draws
    _drawn: object = None

    def show(self, view: View) -> None:
        if (values := [getattr(view, name) for name in self.FIELDS]) != self._drawn:
            self._drawn = values
            self.draw(view)

    def draw(self, view: View) -> None:
        raise NotImplementedError


class StatusBar(Panel):
    FIELDS = ("activity", "loading", "microphone", "audible", "llm", "cost_today_usd")

    def __init__(self, level: Callable[[], float]) -> None:
        super().__init__(*(Static(id=name) for name in ("activity", "level", "microphone", "llm")))
        self._level, self._bars = level, -1

    def on_mount(self) -> None:
        self._draw_level()
        self.set_interval(LEVEL_EVERY_S, self._draw_level)

    def draw(self, view: View) -> None:
        activity = "loading" if view.loading else view.activity
        label = {"muted": "MUTED", "listening": "listening" if view.microphone else "typing only"}.get(activity)
        style = ACTIVITY_STYLES.get(activity, "$text-primary")
        microphone = view.microphone or ("" if view.loading else "no microphone")
        if not view.audible:
            microphone = 'Waiting for the earbuds. Or type "use the laptop microphone"'
        cost = f" · ${view.cost_today_usd:.2f} today" if view.cost_today_usd else ""
        self.query_one("#activity", Static).update(plain(f" ● {label or activity} ", style))
        self.query_one("#microphone", Static).update(plain(one_line(microphone)))
        self.query_one("#llm", Static).update(plain(view.llm + cost))

    def _draw_level(self) -> None:
        if (bars := int(self._level() * len(LEVEL_BARS))) != self._bars:
            self._bars = bars
            meter = plain(LEVEL_BARS[:bars], "$text-success") + plain(LEVEL_BARS[bars:], "$foreground 20%")
            self.query_one("#level", Static).update(meter, layout=False)


class AgentsPanel(Panel):
    FIELDS = ("agents", "loading")

    def __init__(self, id: str, detailed: bool = False) -> None:
        super().__init__(Static(), id=id)
        self._detailed = detailed
        self._agents: tuple[AgentView, ...] = ()
        self.border_title = "Agents" if detailed else None

    def on_mount(self) -> None:
        self._clock = self.set_interval(1, self._draw_agents, pause=True)

    def draw(self, view: View) -> None:
        self._agents = view.agents
        if any(agent.busy_since for agent in view.agents):
            self._clock.resume()
        else:
            self._clock.pause()
        if not view.loading:
            self._draw_agents()

    def _draw_agents(self) -> None:
        width = max((len(agent.info.name) for agent in self._agents), default=0)
        rows = [self._in_detail(agent) if self._detailed else self._in_brief(agent, width) for agent in self._agents]
        empty = plain("No agent is running. Start one with: vybespk start", "$foreground-muted")
        self.query_one(Static).update(Content("\n\n" if self._detailed else "\n").join(rows) if rows else empty)

    def _in_brief(self, agent: AgentView, width: int) -> Content:
        return _headline(agent, width) + plain(f"  {one_line(agent.step or agent.last_result)}", "$foreground-muted")

    def _in_detail(self, agent: AgentView) -> Content:
        folder, home = agent.info.folder, Path.home()
        place = "~" / folder.relative_to(home) if folder.is_relative_to(home) else folder
        kind = plain(f"  {agent.info.kind.replace('_', ' ')} in {place}", "$foreground-muted")
        latest = [plain(f"  {shortened(one_line(text), 240)}") for text in (agent.step, agent.last_result) if text]
        return Content("\n").join([_headline(agent, 0), kind, *latest])


def _headline(agent: AgentView, width: int) -> Content:
    mark, state, style = STATES[agent.state]
    if agent.busy_since:
        state += " {}:{:02}".format(*divmod(max(0, int(clock.now() - agent.busy_since)), 60))
    name = plain(agent.info.name.ljust(width), "bold" if agent.focused else "")
    queued = f" · {agent.queued} queued" if agent.queued else ""
    return Content.assemble(plain("▸ " if agent.focused else "  "), name, plain(f"  {mark} {state}{queued}", style))


class DraftPanel(Panel):
    FIELDS = ("draft", "live_words", "waiting_for_rest", "held", "question", "agents")
    _draft: DraftView | None = None

    def compose(self) -> ComposeResult:
        yield Pager()
        yield Static(id="pending")

    def draw(self, view: View) -> None:
        draft = view.draft
        names = [agent.info.name for agent in view.agents if agent.focused and len(view.agents) > 1]
        self.border_title = plain(" for ".join(["Draft", *names]))
        size = count(len(draft.text.split()), "word") if draft.text else ""
        self.border_subtitle = size if draft.settled else "settling…"
        self.set_class(view.question is not None, "-beside-a-question")
        if draft != self._draft:
            self._draft = draft
            self._draw_words(draft)

        rows = [
            plain("HELD ", "$text-warning bold") + plain(one_line(text), "$foreground-muted") for text in view.held[-2:]
        ]
        if view.waiting_for_rest:
            tail = plain(f" …{one_line(view.waiting_for_rest[-40:])}", "$foreground-muted")
            rows.append(plain("WAITING FOR THE REST", "$text-warning bold") + tail)
        if view.live_words:
            rows.append(plain(f"» {one_line(view.live_words[-70:])}", "$text-accent italic"))
        pending = self.query_one("#pending", Static)
        pending.display = bool(rows)
        pending.update(Content("\n").join(rows))
        words = self.query_one(Pager)
        words.display = view.question is None or draft.text not in ("", view.question.detail)
        self.display = words.display or pending.display

    def _draw_words(self, draft: DraftView) -> None:
        if draft.text:
            words = with_change_marked(draft.before, draft.text)
            self.query_one(Pager).show(words, reveal=words.spans[-1].end - 1 if words.spans else len(words))
        else:
            self.query_one(Pager).show(plain("Describe what you want done.", "$foreground-muted"))


class QuestionPanel(Panel):
    FIELDS = ("question",)

    def compose(self) -> ComposeResult:
        yield Static(id="asked")
        yield Pager(shows_rest=True)

    def draw(self, view: View) -> None:
        question = view.question
        self.display = question is not None
        if question is None:
            return
        self.set_class(question.needs_sure, "-dangerous")
        self.border_title = plain(" · ".join(filter(None, [QUESTION_TITLES[question.kind], question.agent])))
        yes = "a number or your own words" if question.kind is Asking.CHOICE else "^y yes"
        self.border_subtitle = plain(f"{yes} · ^n no")
        asked, detail = self.query_one("#asked", Static), self.query_one(Pager)
        # The spoken words are in the transcript too, so here they may be cut short. The detail never is.
        words = question.text
        if question.kind is Asking.SEND:  # all before the last sentence repeats the prompt
            *_, words = whole_sentences(words[-ASKED_SHOWN:])
        asked.display = bool(question.detail)
        asked.update(plain(shortened(words, ASKED_SHOWN)))
        detail.show(question_detail(question) if question.detail else plain(question.text, "bold"))
