"""What the account commands print about a plan, its machines and its rewards."""

from datetime import datetime

from voice_agent.account.client import AccountStatus, Machine, Offer, SharingProgress
from voice_agent.text.spoken import count

NANOS_PER_CENT = 10_000_000

PLAN_UNPAID = "Plan: not paid for this month, so calls use your credit. `vybespk billing` shows why."
SHARING_ON = """Sharing is on, with {url}.
It gets the audio, words and route of what you say to Vybespk, the prompts that you send, and research answers.
It never gets another or an unsure voice, an aside, muted speech, unsent dictation, or what may hold a secret.
Speech is shared only once `vybespk enroll` has learnt your voice. `vybespk share off` stops it all."""


def overview(status: AccountStatus) -> list[str]:
    machines = [f"  {machine(one)}" for one in status.machines]
    on_sale = ["On sale, with `vybespk buy NAME`:", *offers(status.offers)] if status.offers else []
    return [*allowances(status), "Machines:", *machines, *on_sale]


def allowances(status: AccountStatus) -> list[str]:
    lines = [PLAN_UNPAID if status.plan_unpaid else "Plan: pay as you go"]
    if plan := status.plan:
        lines = [f"Plan: {plan.title}, which {'renews' if plan.renews else 'ends'} on {_date(plan.ends_at)}"]
        if plan.questions:
            lines.append(f"Research questions: {max(plan.questions - plan.questions_used, 0)} of {plan.questions} left")
    running = f", and {_dollars(status.reserved_nanos)} set aside for running calls" if status.reserved_nanos else ""
    return [*lines, f"Credit: {_dollars(status.credit_nanos)}{running}"]


def where_calls_go(provider: str, own_keys: bool) -> str:
    match provider, own_keys:
        case "auto" | "relay", False:
            return "Drafts and questions go through the relay to Claude. The coding agent uses your own account."
        case "auto", True:
            return "Calls go straight to the provider, on the key that you give `vybespk setup`."
        case "relay", True:
            return "This plan covers no calls, so they use your credit until you choose a key in `vybespk setup`."
    return f'Your [llm] provider is "{provider}", so drafts and questions skip the relay. `vybespk setup` changes it.'


def offers(on_sale: list[Offer]) -> list[str]:
    return [f"  {offer.name:<10}{offer.description}" for offer in on_sale]


def machine(one: Machine) -> str:
    return f"{one.name}, since {_date(one.signed_in_at)}{' (this one)' if one.this else ''}"


def reward(progress: SharingProgress) -> str:
    so_far = f"This month: {count(progress.utterances, 'utterance')} on {count(progress.days, 'day')}"
    amount = _dollars(progress.reward_nanos)
    if progress.rewarded:
        return f"{so_far}, which earned {amount}."
    return f"{so_far}; {progress.utterances_needed} on {count(progress.days_needed, 'day')} earn {amount}."


def _dollars(nanos: int) -> str:
    """Rounded down, so that it never shows a cent that is not there."""
    cents = nanos // NANOS_PER_CENT
    return f"{'-' if cents < 0 else ''}${abs(cents) / 100:.2f}"


def _date(at: int) -> str:
    return datetime.fromtimestamp(at).date().isoformat()
