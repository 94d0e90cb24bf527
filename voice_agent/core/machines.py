"""The small machines that make up a conversation, wired together. Each owns its state and knows only those above it."""

from voice_agent.core.consenting import Consenting
from voice_agent.core.corrections import Corrections
from voice_agent.core.delivery import Delivery
from voice_agent.core.desks import Desks
from voice_agent.core.dictation import Dictation
from voice_agent.core.discussion import Discussion
from voice_agent.core.drafting import Drafting
from voice_agent.core.enrolment import Enrolment
from voice_agent.core.errands import Errands
from voice_agent.core.floor import Floor
from voice_agent.core.journal import Journal
from voice_agent.core.ledger import Ledger
from voice_agent.core.orders import Orders
from voice_agent.core.reports import Reports
from voice_agent.core.requests import Requests
from voice_agent.core.sending import Sending
from voice_agent.core.tuning import Tuning
from voice_agent.core.turns import Turns
from voice_agent.domain.settings import Settings


class Machines:
    def __init__(self, settings: Settings) -> None:
        self.orders = orders = Orders(settings)
        self.journal = journal = Journal(orders)
        self.floor = floor = Floor(orders, journal)
        self.turns = turns = Turns(orders, floor)
        self.consenting = consenting = Consenting(orders, floor, turns)
        self.desks = desks = Desks(orders)
        self.ledger = ledger = Ledger(orders, journal)
        self.drafting = drafting = Drafting(orders, floor, ledger, desks)
        self.discussion = discussion = Discussion(orders, floor, journal, consenting)
        self.dictation = dictation = Dictation(orders, floor, turns, ledger, desks, drafting, discussion)
        self.corrections = Corrections(floor, consenting, ledger, desks, dictation, drafting)
        self.delivery = delivery = Delivery(orders, floor, desks)
        self.sending = Sending(floor, consenting, ledger, desks, drafting, delivery)
        self.requests = Requests(orders, floor, consenting, desks)
        self.reports = Reports(orders, floor, journal, desks, delivery)
        self.tuning = Tuning(orders, floor)
        self.errands = Errands(orders, floor, journal, consenting, desks)
        self.enrolment = Enrolment(orders, floor, turns)
