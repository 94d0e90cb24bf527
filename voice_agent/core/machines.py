"""The small machines that make up a conversation, wired together. Each owns its state and knows only those above it."""

from voice_agent.core.agents.delivery import PromptDelivery
from voice_agent.core.agents.reports import AgentReports
from voice_agent.core.agents.sessions import AgentSessions
from voice_agent.core.consent.requests import RequestQueue
from voice_agent.core.consent.sending import SendConfirmation
from voice_agent.core.consent.tracker import ConsentTracker
from voice_agent.core.draft.corrections import RouteCorrections
from voice_agent.core.draft.dictation import Dictation
from voice_agent.core.draft.editing import DraftEditing
from voice_agent.core.environment import Environment
from voice_agent.core.input.enrolment import Enrolment
from voice_agent.core.input.utterance_log import UtteranceLog
from voice_agent.core.input.utterance_queue import UtteranceQueue
from voice_agent.core.speech.queue import SpeechQueue
from voice_agent.core.speech.side_questions import SideQuestions
from voice_agent.core.speech.transcript import Transcript
from voice_agent.domain.settings import Settings
from voice_agent.english.grammar import PhraseMatcher


class Machines:
    def __init__(self, settings: Settings, phrases: PhraseMatcher) -> None:
        self.env = env = Environment(settings)
        self.transcript = transcript = Transcript(env)
        self.speech = speech = SpeechQueue(env, transcript)
        self.utterances = utterances = UtteranceQueue(env, speech, phrases)
        self.consent = consent = ConsentTracker(env, speech, utterances)
        self.sessions = sessions = AgentSessions(env)
        self.log = log = UtteranceLog(env, transcript)
        self.editing = editing = DraftEditing(env, speech, log)
        self.side_questions = side_questions = SideQuestions(env, speech, transcript, consent)
        self.dictation = dictation = Dictation(env, speech, utterances, log, editing, side_questions)
        self.corrections = RouteCorrections(speech, consent, log, sessions, dictation, editing)
        self.delivery = delivery = PromptDelivery(env, speech, sessions)
        self.sending = SendConfirmation(speech, consent, log, sessions, editing, delivery)
        self.requests = RequestQueue(env, speech, consent, sessions)
        self.reports = AgentReports(env, speech, transcript, sessions, delivery)
        self.enrolment = Enrolment(env, speech, utterances)
