"""What we say when a language model, its key or its address cannot be used."""

from enum import Enum

NO_MODEL = "No language model is set up, so run vybespk setup to choose one."
NO_KEY = "There is no {company} key, so run vybespk setup or set {variable}."
NO_RELAY = "You aren't signed in to a relay, so run vybespk login or choose another provider."
AGENT_CANNOT_SERVE = "Only Claude Code or Codex can serve as the language model, so choose another provider."
AGENT_NOT_INSTALLED = "{name} isn't installed, so run vybespk setup or choose another provider."
DRAFT_TOO_LONG = "The draft is too long for a model to rewrite, so it stays in your words."
OLLAMA_CONTEXT = "That is too long for Ollama's context of {limit} tokens, so raise its context length setting."
ANSWER_ON_SCREEN = "The answer is on the screen."
SEARCHING = "searching the web"
CAP_REACHED = (
    "Today's cap of ${cap_usd:g} for language models is reached, "
    "so paid calls wait until tomorrow unless you raise the daily cap in the settings."
)

BAD_ADDRESS = "{subject} is not a web address, so write it in full, starting with http or https."
KEY_UNENCRYPTED = "I won't send {source} to {host} unencrypted, so start its address with https."
KEY_MALFORMED = "{subject} is empty or has spaces or unusual characters in it, so copy it again."
KEYS_UNREADABLE = "I can't read {path} ({reason}), so check its owner and permissions."
KEYS_NEWER = "{path} was written by a newer Vybespk, so upgrade this one."
KEYS_DAMAGED = "{path} is damaged, so delete it and run vybespk setup again."

# In place of Cause.KEY, for the providers that have another remedy.
SERVER_KEY_REJECTED = "{service} rejected the sign-in or key, so run vybespk setup to enter that server's own key."
RELAY_TOKEN_REJECTED = "{service} rejected the sign-in or key, so run vybespk login again."
AGENT_SIGNED_OUT = "{service} rejected the sign-in or key, so open {service} and sign in again."


class Cause(Enum):
    """Why a call failed. Each value is the sentence for it."""

    KEY = "{service} rejected the sign-in or key, so run vybespk setup to enter another key."
    FORBIDDEN = "{service} doesn't allow this account to use {model}, so check its access or choose another model."
    CREDIT = "{service} says the account is out of credit or over its limit, so top it up or choose another provider."
    SPEND_LIMIT = "{service} says the account has reached its spending limit, so raise it or choose another provider."
    PLAN_LIMIT = "{service} has reached your plan's usage limit, so wait for it to reset or choose another provider."
    RATE_LIMIT = "{service} is limiting requests, so try again later."
    NO_MODEL = "{service} doesn't know the model {model}, so name another in the settings."
    TOO_LONG = "That was too long for {service}, so start a new topic or ask something narrower."
    REJECTED = "{service} rejected the request, so check the model settings and the log."
    DOWN = "{service} is having trouble, so try again in a moment."
    MOVED = "{service} redirects to another address, which I don't follow, so put the right one in the settings."
    UNREACHABLE = "I can't reach {service}, so check the connection."
    SLOW = "{service} took too long to answer, so try again in a moment."
    DECLINED = "{service} declined that request, so try putting it another way."
    GARBLED = "The reply from {service} was cut off or garbled, so try again."
    CRASHED = "{service} stopped before it answered, so run vybespk doctor."
    SYSTEM = "A problem on this machine kept me from using {service}, so run vybespk doctor."
