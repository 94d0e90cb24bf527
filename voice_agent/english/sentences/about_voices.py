"""What we say about voice profiles: enrolling one, and why no voice can be recognised."""

TOO_LONG = "That is over {minutes} minutes of sound; a minute of speech is plenty."
SILENT = "The recording is silent; check the microphone and try again."
NO_SPEECH = "I heard no speech in the recording; try again closer to the microphone."
CLIPPED = "The recording is clipped; turn the microphone down or move back, and try again."
TOO_SHORT = "The recording is too short: it has {voice_s:.1f} seconds of speech, and I need {needed_s}."
TWO_VOICES = "I heard more than one voice; try again with only one person speaking."
INDISTINCT = "I couldn't tell this voice from others; try again somewhere quieter."
SAVE_FAILED = "I couldn't save the voice in {folder}: {reason}."
BAD_NAME = "A name is up to 40 letters, digits and spaces."
OWN_VOICE_FIRST = "I need to learn your own voice before anyone else's; enrol once with no name."
IS_OWN_VOICE = "That sounds like your own voice; have the other person say the sentences."
LEARNED_OWN = "I know your voice now."
LEARNED_OTHER = "I've learned that voice as {name}, and I'll ignore it."
UNREADABLE = "I can't read the voice profile {file}; delete it and enrol again."
OWN_PROFILE_MISSING = "Your own voice profile is missing; enrol again."
OTHER_MODEL = "Your voice was enrolled with another speaker model; enrol again."
MODEL_FAILED = "The speaker model failed; restart me to load it again."
CONSENT_TYPED = "{failure} Until then, consent must be typed."
NOT_A_MODEL = "{file} is not a speaker model that sherpa-onnx can load. Run vybespk doctor."

# What a person repeats to enrol. Each is short enough to repeat after one hearing. Together they cover the sounds of
# English and the words that consent is given in, and none is a command.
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
