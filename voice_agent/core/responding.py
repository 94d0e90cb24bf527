"""What any decided utterance does, whatever it says: to a mute, to our own speech, and to a consent in waiting."""

from voice_agent.core.commands import Commands
from voice_agent.core.floor import Verdict
from voice_agent.core.machines import Machines
from voice_agent.core.utterance import AGREEMENT, NOT_FOR_US, OPEN_ENDED, Utterance
from voice_agent.domain.effects import Cue, Forget
from voice_agent.domain.intents import Act, Intent, Route, Speaker
from voice_agent.language import lines

ANSWERS = AGREEMENT | {Route.CHOICE}
ABOUT_OUR_SPEECH = {Route.GO_ON, Route.REPEAT}
# Alone these are commands; in the breath after a sentence that broke off, they are its next words.
ALSO_ORDINARY_WORDS = AGREEMENT | ABOUT_OUR_SPEECH | {Route.NO}
# These leave a question of ours open. Anything else has moved on from it.
KEEP_THE_QUESTION = NOT_FOR_US | {Route.QUESTION, Route.READ_BACK, Route.REPEAT, Route.HANG_ON, Route.GO_ON, Route.NO}


class Responding:
    def __init__(self, machines: Machines) -> None:
        self._m = machines
        self._commands = Commands(machines)
        self._asked_to_unmute_at_length = False

    def advance(self) -> None:
        self._commands.advance()

    def respond(self, utterance: Utterance, intent: Intent) -> None:
        m = self._m
        if m.floor.muted and not utterance.precedes_mute:
            self._while_muted(utterance, intent)
        elif m.enrolment.takes(utterance, intent):
            m.enrolment.hear(utterance, intent)
        elif not utterance.text:
            self._judge_interruption(utterance, intent, Verdict.NO_WORDS)
            m.consenting.wait_past(utterance)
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
            m.floor.set_muted(False)
            self._publish(utterance, intent)
        elif utterance.speaker is not Speaker.OTHER and not self._asked_to_unmute_at_length:
            self._asked_to_unmute_at_length = True
            m.floor.say_despite_mute(lines.TYPE_UNMUTE if m.consenting.must_be_typed else lines.LONGER_UNMUTE)

    def _to_another_voice(self, utterance: Utterance, intent: Intent) -> None:
        m = self._m
        self._publish(utterance, intent)
        self._judge_interruption(utterance, intent, Verdict.NO_WORDS)
        if intent.route in (Route.NO, Route.STOP, Route.HANG_ON):
            m.consenting.take_back()  # the voice check can be wrong, and asking again costs little
        m.consenting.wait_past(utterance)
        m.consenting.disturb()
        m.dictation.drop_other_voice(utterance)

    def _in_context(self, utterance: Utterance, intent: Intent) -> Intent:
        """The same words mean something else in mid-sentence, or when there is nothing for them to answer."""
        m, question = self._m, self._m.consenting.question
        if intent.route in ALSO_ORDINARY_WORDS and not question and m.dictation.is_mid_sentence(utterance):
            return Intent(Route.DICTATION)
        if intent.route in ABOUT_OUR_SPEECH and not utterance.confident and m.dictation.follows_closely(utterance):
            return Intent(Route.UNCLEAR)  # more likely the garbled end of their own
        if intent.route in AGREEMENT and intent.act is Act.SEND_IT and not question:
            return Intent(Route.SEND)
        in_one_breath = utterance.gap_s < m.orders.pauses.continuation_s
        if intent.route is Route.DICTATION and in_one_breath and (longer := m.sending.lengthen_apart(utterance.text)):
            return longer
        takes_a_reason = question is not None and question.from_agent and question.had_reached(utterance)
        if intent.route is Route.NO and intent.text and not takes_a_reason:
            return Intent(Route.EDIT)
        if intent.route is Route.CHOICE and intent.text and not takes_a_reason:
            return Intent(Route.DICTATION)
        return intent

    def _to_the_person(self, utterance: Utterance, intent: Intent) -> None:
        m, route = self._m, intent.route
        self._publish(utterance, intent)
        m.floor.person_spoke_at = utterance.ended_at or m.floor.person_spoke_at
        over_a_reply, paused = m.floor.replying, m.floor.midway
        self._judge_interruption(utterance, intent, self._verdict(intent))
        if route not in ANSWERS:
            self._turn_away_from_question(intent)
        if route in OPEN_ENDED and intent.act is None:
            m.dictation.take(utterance, route)
            return
        if route not in (Route.HANG_ON, Route.QUESTION):
            m.dictation.close()
        entry = m.ledger.record(utterance, route, m.desks.focus)
        m.floor.cue(Cue.TONE if route is Route.QUESTION else Cue.TICK)
        self._commands.obey(entry, utterance, intent, over_a_reply, paused)

    def _turn_away_from_question(self, intent: Intent) -> None:
        m = self._m
        m.consenting.take_back(reason_follows=intent.route is Route.NO)
        m.consenting.disturb()
        if intent.route not in KEEP_THE_QUESTION or (intent.route is Route.NO and not m.consenting.question):
            m.sending.forget_wish()
        if intent.route not in KEEP_THE_QUESTION:
            m.consenting.close_our_own()

    def _verdict(self, intent: Intent) -> Verdict:
        if intent.route in (Route.STOP, Route.MUTE):
            return Verdict.BE_QUIET
        if intent.route in NOT_FOR_US or intent.route is Route.HANG_ON:
            return Verdict.ASIDE
        # An early "yes" does not count, so the question goes on to its end.
        early_yes = intent.route in ANSWERS and self._m.consenting.question is not None
        if intent.route is Route.GO_ON or intent.act in (Act.FASTER, Act.SLOWER) or early_yes:
            return Verdict.GO_ON
        return Verdict.FOR_US

    def _judge_interruption(self, utterance: Utterance, intent: Intent, verdict: Verdict) -> None:
        handling = self._m.floor.judge(verdict, utterance.typed)
        if handling and not utterance.typed:
            route = intent.route if utterance.text else "noise"
            self._m.orders.publish("barge_in", speaker=utterance.speaker, route=route, handling=handling)

    def _publish(self, utterance: Utterance, intent: Intent) -> None:
        self._m.orders.publish("heard", text=utterance.text, route=intent.route, speaker=utterance.speaker)

    def _forget(self, utterance: Utterance) -> None:
        if utterance.id is not None:
            self._m.orders.give(Forget((utterance.id,)))
