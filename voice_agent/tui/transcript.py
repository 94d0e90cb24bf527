"""The recent conversation: what was heard and where it went, what we said, and answers in Markdown."""

from rich.markdown import Markdown
from textual.containers import HorizontalGroup, VerticalScroll
from textual.widgets import Static

from voice_agent.domain.intents import Route, Speaker
from voice_agent.domain.view import Remark, View
from voice_agent.text.printable import printable
from voice_agent.tui.text import LONGEST_SHOWN, plain, shortened

WELCOME = """\
Talk, or type below. For example:

  "Add a retry to the upload."       goes into the draft
  "Actually, make it three tries."   corrects it
  "Which branch are we on?"          is answered aloud
  "Send it", then "yes"              hands it to the agent

Nothing is sent or approved until you say yes. F1 shows more."""
LABELS = {"said": "vybespk", "answer": "answer", "result": "result", "problem": "problem"}
HEARD_SHOWN = 600
ROWS_KEPT = 40  # every redraw lays them all out, on the loop that also decides what was heard


class RemarkRow(HorizontalGroup):
    def __init__(self, remark: Remark) -> None:
        self._label, self._words = Static(classes="label"), Static(classes="words")
        super().__init__(self._label, self._words)
        self.draw(remark)

    def draw(self, remark: Remark) -> None:
        self.remark = remark
        ignored = remark.route in (Route.ASIDE, Route.UNCLEAR)
        self.set_classes(f"-{remark.kind} -ignored" if ignored else f"-{remark.kind}")
        route = "other voice" if remark.speaker is Speaker.OTHER else (remark.route or "").replace("_", " ")
        self._label.update(plain(LABELS.get(remark.kind, route)))
        if remark.kind in ("answer", "result"):
            source = printable(shortened(remark.text, 2 * LONGEST_SHOWN))
            self._words.update(Markdown(source, code_theme="ansi_dark", hyperlinks=False))
        else:
            self._words.update(plain(shortened(remark.text, HEARD_SHOWN)))


class TranscriptPanel(VerticalScroll, can_focus=False):
    def __init__(self) -> None:
        super().__init__(Static(plain(WELCOME), id="welcome"))
        self._rows: dict[int, RemarkRow] = {}

    async def show(self, view: View) -> None:
        remarks = {remark.id: remark for remark in view.remarks[-ROWS_KEPT:]}
        self.query_one("#welcome").display = not any(remark.kind == "heard" for remark in view.remarks)
        if gone := [self._rows.pop(key) for key in self._rows.keys() - remarks.keys()]:
            await self.remove_children(gone)
        for key, row in self._rows.items():
            if row.remark != remarks[key]:
                row.draw(remarks[key])
        if new := {key: RemarkRow(remark) for key, remark in remarks.items() if key not in self._rows}:
            self._rows |= new
            at_the_end = self.is_vertical_scroll_end
            await self.mount_all(new.values())
            if at_the_end:
                self.anchor()
