"""What we say about our own listening and speaking."""

from voice_agent.domain.agents import (
    MAX_PROMPT_BYTES,
)

AS_I_WAS_SAYING = "As I was saying:"
ONE_SEC = "One sec."
STILL_WAITING = "still waiting for the model"
UNMUTED = "Unmuted."
EARBUDS_BACK = "You're back."
LISTENING = "I'm listening."
I_HEAR_YOU = "Yes, I can hear you."
NOTHING_TO_REPEAT = "I have nothing to repeat."
LONGER_UNMUTE = "I couldn't tell that was you. Say: please unmute and start listening again."
MUTED = "Vybespk is muted, so that was not taken. Tell it to unmute first."
FAULT = "Something went wrong inside Vybespk, so I set that aside. The details are in listener.log."
INTERNAL_ERROR = "Something went wrong inside Vybespk. The details are in listener.log."
DISK_FULL = "The disk is full, so I can't save anything. Free some space; I'm keeping your draft in memory."
SYSTEM_ERROR = "A file or device could not be used: {cause}. The details are in listener.log."
AFTER_A_CRASH = "I'm back, after stopping unexpectedly."
EVERY_VOICE_COUNTS = "Until I know your voice, anyone's counts. To teach me, say: calibrate my voice."
WHERE_WORDS_GO = "Your questions and drafts go to {model}."
TYPE_UNMUTE = "I can't check voices right now, so please type unmute."
NO_MODEL_FOR_QUESTIONS = "I have no language model for side questions. To ask the agent, say: that was for the prompt."
AGENT_NOT_USED = "Okay, I won't. To ask the agent itself, say: that was for the prompt."
TOO_LONG = f"That's more than {MAX_PROMPT_BYTES // 1_000_000} megabyte of text. Put it in a file, and name the file."
NOT_FROM_AN_AGENT = "A program that an agent started may not answer, send or change anything in Vybespk."
AGENT_TYPED = "A program that an agent started tried to speak for you. I refused."
UNKNOWN_COMMAND = "I don't know that command. Ask: what commands are there?"
COMMANDS = (
    "For the draft, say: read it back, scratch that, start over, new topic, or send it. "
    "At any time: stop, mute, say that again, or where were we. "
    "For settings: faster, slower, pause settings, status updates off, which microphone, or calibrate my voice. "
    "For the agent: permission mode, resume the last session, what changed, undo that turn, or what's everyone doing."
)
NOTHING_TO_ANSWER = "That key answers only a yes-or-no question that you have had time to read."


def may_use_agent(agent: str) -> str:
    return (
        f"I can use {agent} for side questions, drafts and summaries. "
        "That draws on your plan's limits, or is billed to its account. Shall I, from now on?"
    )
