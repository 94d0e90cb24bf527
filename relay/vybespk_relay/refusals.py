"""Every way in which the relay says no. Each sentence is fit to be spoken to the person as it is."""

from typing import Any

from fastapi.responses import JSONResponse

BUY = 'run "vybespk buy" to add credit'
NOTHING_TO_BUY = "ask whoever runs the relay, which sells no credit"

# A plan's allowances. Past one, a call goes on with a notice if there is credit, and is refused if there is not.
SHORTFALLS = {
    "questions_used": "This month's {count} research questions are used up",
    "question_capped": "That question is larger than your plan covers",
    "fair_use_reached": "This month's included calls are used up",
}

REFUSALS: dict[str, tuple[int, str]] = {
    "bad_request": (400, "The relay could not understand the request: {problem}."),
    "too_large": (413, "The request is larger than the relay's limit of {limit:,} bytes."),
    "too_slow": (408, "The request took too long to reach the relay."),
    "not_found": (404, "The relay has nothing at that address, so check it and update Vybespk."),
    "rate_limited": (429, "There have been too many {what}, so try again in {wait}."),
    "broken": (500, "Something went wrong in the relay, so try again later."),
    # Signing in
    "signed_out": (401, 'This machine is not signed in to the relay, so run "vybespk login".'),
    "bad_email": (400, "That does not look like an email address."),
    "mail_failed": (503, "The relay could not send mail to that address, so check it or try again later."),
    "wrong_code": (400, "That is not the code in the mail."),
    "long_code_needed": (429, "Too many wrong codes were tried for that address, so type the long code from the mail."),
    "mails_used": (429, "That address has had several mails this hour, so type the long code from the latest one."),
    "dead_code": (400, 'That code has expired or been used up, so run "vybespk login" for a new one.'),
    "machines_full": (409, "This address is already signed in on {count} machines."),
    # Calls
    "unknown_model": (400, "The relay does not offer the model {name}, so choose another in the settings."),
    "unknown_tool": (400, "The relay does not allow the tool {name}."),
    "unknown_content": (400, "The relay does not pass on content of the type {name}."),
    "upstream_refused": (400, "The model's provider turned the request down: {problem}"),
    "upstream_busy": (503, "The model's provider is busy or out of reach, so try again in a moment."),
    "upstream_denied": (502, "The model's provider turned the relay away, so tell whoever runs the relay."),
    # Allowances
    "trial_used": (402, "Your trial credit has run too low for that, so {remedy}."),
    "credit_used": (402, "Your credit has run too low for that, so {remedy}."),
    "credit_reserved": (402, "Your credit is set aside for calls that are still running, so try again in a moment."),
    "plan_unpaid": (402, 'Your plan is not paid for this month and your credit is too low, so run "vybespk billing".'),
    **{code: (402, f"{words} and your credit is too low, so {{remedy}}.") for code, words in SHORTFALLS.items()},
    # Payment
    "not_on_sale": (400, 'The relay does not sell that, so run "vybespk plan" to see what it does.'),
    "already_subscribed": (409, 'You already have a subscription, so run "vybespk billing" to change it.'),
    "nothing_bought": (409, "You have not bought anything from this relay, so there is no billing page yet."),
    "stripe_failed": (503, "The payment service did not answer the relay, so try again later."),
    "stripe_refused": (502, "The payment service turned the relay away, so tell whoever runs the relay."),
    "bad_signature": (400, "The Stripe signature is missing, wrong or too old."),
}


class Refusal(Exception):
    def __init__(self, code: str, extra: dict[str, Any] | None = None, **details: object) -> None:
        self.status, sentence = REFUSALS[code]
        super().__init__(sentence.format(**details))
        self.code = code
        # The shape that Anthropic's, OpenAI's and JEV's SDKs all take a message from.
        self.body = {"type": "error", "error": {"type": code, "message": str(self), **(extra or {})}}

    def response(self) -> JSONResponse:
        retry = "true" if self.code == "upstream_busy" else "false"
        return JSONResponse(self.body, self.status, {"x-vybespk-refusal": self.code, "x-should-retry": retry})


def notice(shortfall: str, count: int) -> str:
    return f"{SHORTFALLS[shortfall].format(count=count)}, so I'm using your credit."


def quoted(text: object, limit: int = 60) -> str:
    """Someone else's text, short and plain enough to go in a sentence."""
    return "".join(character if character.isprintable() else " " for character in str(text)[:limit])
