"""What a person repeats to enrol a voice.

Each sentence is short enough to repeat after one hearing. Together they cover the sounds of English and the words
that consent is given in, and none is a command.
"""

SENTENCES = (
    "Yes, I'm sure the garden gate was shut last night.",
    "Go ahead and pour the orange juice into a large jug.",
    "The blue train usually leaves before the rush hour.",
    "Yeah, they found five shiny coins under the bridge.",
    "Please send a birthday card to my younger brother.",
    "No one thought the weather would change so quickly.",
    "Okay, we can watch the boats from the top of the hill.",
    "Allow an hour for the fresh bread to rise and cool.",
    "Three noisy children were playing with a yellow kite.",
    "Yes, that little shop sells very good cheese and honey.",
)

SENTENCES_FOR_OTHERS = SENTENCES[:4]
ENROL_ACTION = "Learn a new voice"
LEARNING_VOICE = "Thank you. This takes a moment."
ENROLMENT_STOPPED = "I stopped calibrating, and changed nothing."


def enrolment_opening(name: str, first_sentence: str) -> str:
    who = f"Ask your {name} to repeat" if name else "Repeat"
    return f"{who} each sentence after me, or say skip, or stop. {first_sentence}"
