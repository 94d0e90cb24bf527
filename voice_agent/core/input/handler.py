"""Acts on each decided utterance: applies the mute, resumes or drops our speech, then dictates or runs a command."""

from voice_agent.core.commands import CommandTable, Invocation
from voice_agent.core.input.utterance import AGREEMENT, NOT_FOR_US, OPEN_ENDED, Utterance
from voice_agent.core.machines import Machines
from voice_agent.core.speech.queue import BargeInVerdict
from voice_agent.domain.effects import Cue, Forget
from voice_agent.domain.intents import Act, Intent, Route, Speaker
from voice_agent.english.sentences import about_listener

ANSWERS = AGREEMENT | {Route.CHOICE}
ABOUT_OUR_SPEECH = {Route.GO_ON, Route.REPEAT}
# Alone these are commands; in the breath after a sentence that broke off, they are its next words.
ALSO_ORDINARY_WORDS = AGREEMENT | ABOUT_OUR_SPEECH | {Route.NO}
# These leave a question of ours open. Anything else has moved on from it.
KEEP_THE_QUESTION = NOT_FOR_US | {Route.QUESTION, Route.READ_BACK, Route.REPEAT, Route.HANG_ON, Route.GO_ON, Route.NO}


class UtteranceHandler:
    def __init__(self, machines: Machines, commands: CommandTable) -> None:
        self._m = machines
        self._commands = commands
        self._asked_to_unmute_at_length = False

    def handle(self, utterance: Utterance, intent: Intent) -> None:
        m = self._m
        if m.speech.muted and not utterance.precedes_mute:
            self._while_muted(utterance, intent)
        elif m.enrolment.takes(utterance, intent):
            m.enrolment.hear(utterance, intent)
        elif not utterance.text:
            self._judge_interruption(utterance, intent, BargeInVerdict.NO_WORDS)
            m.consent.wait_past(utterance)
            self._forget(utterance)
        elif utterance.speaker is Speaker.OTHER:
            self._to_another_voice(utterance, intent)
        else:
            self._to_the_person(utterance, self._in_context(utterance, intent))

    def _while_muted(self, utterance: Utterance, intent: Intent) -> None:
        m = self._m
        self._forget(utterance)
        if intent.route is not Route.UNMUTE:
            return
        if utterance.may_consent:
            self._asked_to_unmute_at_length = False
            m.speech.set_muted(False)
            self._publish(utterance, intent)
        elif utterance.speaker is not Speaker.OTHER and not self._asked_to_unmute_at_length:
            self._asked_to_unmute_at_length = True
            m.speech.say_despite_mute(
                about_listener.TYPE_UNMUTE if m.consent.must_be_typed else about_listener.LONGER_UNMUTE
            )

    def _to_another_voice(self, utterance: Utterance, intent: Intent) -> None:
        m = self._m
        self._publish(utterance, intent)
        self._judge_interruption(utterance, intent, BargeInVerdict.NO_WORDS)
        if intent.route in (Route.NO, Route.STOP, Route.HANG_ON):
            m.consent.take_back()  # the voice check can be wrong, and asking again costs little
        m.consent.wait_past(utterance)
        m.consent.disturb()
        m.dictation.drop_other_voice(utterance, m.sessions.focus)

    def _in_context(self, utterance: Utterance, intent: Intent) -> Intent:
        """The same words mean something else in mid-sentence, or when there is nothing for them to answer."""
        m, asked = self._m, self._m.consent.open
        if intent.route in ALSO_ORDINARY_WORDS and not asked and m.dictation.is_mid_sentence(utterance):
            return Intent(Route.DICTATION)
        if intent.route in ABOUT_OUR_SPEECH and not utterance.confident and m.dictation.follows_closely(utterance):
            return Intent(Route.UNCLEAR)  # more likely the garbled end of their own
        if intent.route in AGREEMENT and intent.act is Act.SEND_IT and not asked:
            return Intent(Route.SEND)
        in_one_breath = utterance.gap_s < m.env.pauses.continuation_s
        if intent.route is Route.DICTATION and in_one_breath and (longer := m.sending.lengthen_direct(utterance.text)):
            return longer
        takes_a_reason = asked is not None and asked.question.from_agent and asked.had_reached(utterance)
        if intent.route is Route.NO and intent.text and not takes_a_reason:
            return Intent(Route.EDIT)
        if intent.route is Route.CHOICE and intent.text and not takes_a_reason:
            return Intent(Route.DICTATION)
        return intent

    def _to_the_person(self, utterance: Utterance, intent: Intent) -> None:
        m, route = self._m, intent.route
        self._publish(utterance, intent)
        if utterance.ended_at:
            m.speech.note_person_spoke(utterance.ended_at)
        over_a_reply, paused = m.speech.replying, m.speech.midway
        self._judge_interruption(utterance, intent, self._verdict(intent))
        if route not in ANSWERS:
            self._turn_away_from_question(intent)
        if route in OPEN_ENDED and intent.act is None:
            m.dictation.take(utterance, route, m.sessions.focus)
            return
        if route not in (Route.HANG_ON, Route.QUESTION):
            m.dictation.close()
        entry = m.log.record(utterance, route, m.sessions.focus)
        m.speech.cue(Cue.TONE if route is Route.QUESTION else Cue.TICK)
        command = self._commands.find(intent)
        session = m.sessions.named(intent.name) if command.names_agent else m.sessions.focus
        command.run(Invocation(m, session, intent, entry, utterance.may_consent, over_a_reply, paused))

    def _turn_away_from_question(self, intent: Intent) -> None:
        m = self._m
        m.consent.take_back(reason_follows=intent.route is Route.NO)
        m.consent.disturb()
        if intent.route not in KEEP_THE_QUESTION or (intent.route is Route.NO and not m.consent.question):
            m.sending.cancel_pending()
        if intent.route not in KEEP_THE_QUESTION:
            m.consent.close_our_own()

    def _verdict(self, intent: Intent) -> BargeInVerdict:
        if intent.route in (Route.STOP, Route.MUTE):
            return BargeInVerdict.BE_QUIET
        if intent.route in NOT_FOR_US or intent.route is Route.HANG_ON:
            return BargeInVerdict.ASIDE
        # An early "yes" does not count, so the question goes on to its end.
        early_yes = intent.route in ANSWERS and self._m.consent.question is not None
        if intent.route is Route.GO_ON or intent.act in (Act.FASTER, Act.SLOWER) or early_yes:
            return BargeInVerdict.GO_ON
        return BargeInVerdict.FOR_US

    def _judge_interruption(self, utterance: Utterance, intent: Intent, verdict: BargeInVerdict) -> None:
        handling = self._m.speech.judge(verdict, utterance.typed)
        if handling and not utterance.typed:
            route = intent.route if utterance.text else "noise"
            self._m.env.effects.publish("barge_in", speaker=utterance.speaker, route=route, handling=handling)

    def _publish(self, utterance: Utterance, intent: Intent) -> None:
        self._m.env.effects.publish("heard", text=utterance.text, route=intent.route, speaker=utterance.speaker)

    def _forget(self, utterance: Utterance) -> None:
        if utterance.id is not None:
            self._m.env.effects.emit(Forget((utterance.id,)))
