"""Which typed lines and keys are taken. The window and `vybespk tell` ask first, and hold no such rule themselves."""

from voice_agent.core.input.utterance_queue import MUTE_CONTROLS, UtteranceQueue
from voice_agent.core.speech.queue import OUTAGE_S, SpeechQueue
from voice_agent.domain.agents import MAX_PROMPT_BYTES
from voice_agent.domain.events import NO_QUESTION, KeyPressed, Typed
from voice_agent.domain.intents import Asking, Context, Route
from voice_agent.english.sentences import about_listener
from voice_agent.text.printable import printable

REACTION_S = 0.5  # a key pressed sooner after a question appeared was meant for what was there before


class KeyboardInput:
    def __init__(self, speech: SpeechQueue, utterances: UtteranceQueue) -> None:
        self._speech, self._utterances = speech, utterances

    def refusal(self, event: Typed | KeyPressed, context: Context) -> str | None:
        if isinstance(event, KeyPressed):
            is_answer = event.intent.route in (Route.YES, Route.NO)
            yes_to_a_choice = event.intent.route is Route.YES and context.asking is Asking.CHOICE
            return (
                about_listener.NOTHING_TO_ANSWER
                if yes_to_a_choice or (is_answer and _seen(event) == NO_QUESTION)
                else None
            )
        if event.by_agent:
            return about_listener.NOT_FROM_AN_AGENT
        if len(event.text.encode(errors="replace")) > MAX_PROMPT_BYTES:
            return about_listener.TOO_LONG
        if not self._utterances.will_be_muted:
            return None
        intent = self._utterances.phrases.match(event.text, context)
        return None if intent and intent.route in MUTE_CONTROLS else about_listener.MUTED

    def take(self, event: Typed | KeyPressed, context: Context) -> None:
        match self.refusal(event, context), event:
            case about_listener.NOT_FROM_AN_AGENT, _:
                self._speech.report(about_listener.AGENT_TYPED, once_in_s=OUTAGE_S)
            case about_listener.TOO_LONG, _:
                self._speech.report(about_listener.TOO_LONG)
            case None, KeyPressed(intent=intent):
                self._utterances.type(intent.route.replace("_", " "), _seen(event), context, intent)
            case None, Typed(text=typed) if text := printable(typed).strip():
                self._utterances.type(text, _seen(event), context)


def _seen(event: Typed | KeyPressed) -> int | None:
    return event.seen if event.seen_for_s >= REACTION_S else NO_QUESTION
