"""What we say about devices."""

from voice_agent.audio.io.devices.choice import EARBUDS, LAPTOP, Device, DeviceChoice, Link, Reason

NO_MICROPHONE = "There is no microphone that I can use, but you can type."
NO_PORTAUDIO = "PortAudio is not installed, so I can neither hear nor speak, but you can type. Run vybespk doctor."
NO_OUTPUT = "There is no sound output that I can use, so my replies are only shown."
ASKING = (
    "macOS is asking whether this terminal may use the microphone, so choose Allow on the screen. "
    "If it shows no question, start me from the Terminal app."
)
RESTRICTED = "This Mac's administrator has blocked the microphone. Until they allow it you can type."
DENIED = (
    "This terminal may not use the microphone. "
    "Allow it in System Settings, under Privacy and Security, Microphone. Until then you can type."
)
RESTARTED = "The sound system stopped, so I restarted it. If you were speaking, please say that again."
PIPED = "I'm listening to a pipe or a recording, not to a microphone."
REASONS = {
    Reason.SYSTEM_DEFAULT: "the system's default",
    Reason.ASKED_FOR: "as you asked",
    Reason.MUSIC_MODE: "so that the earbuds keep their sound quality",
    Reason.STAND_IN: "because the one you chose is not connected",
}


def listening_on(microphone: Device) -> str:
    return f"Listening on {microphone.name}."


def silent(microphone: Device) -> str:
    if microphone.muted:
        return f"{microphone.name} is muted in the system's sound settings, so I can't hear you."
    return f"No sound is coming from {microphone.name}, even after reopening it. Open the lid, or check its switch."


def no_such_microphone(which: str) -> str:
    kind = f"{which} microphone" if which in (LAPTOP, EARBUDS) else f"microphone called {which}"
    return f"There is no {kind} connected."


def describe(choice: DeviceChoice) -> str:
    if not choice.microphone:
        return NO_MICROPHONE
    sentence = f"I'm listening on {choice.microphone.name}, {REASONS[choice.reason]}."
    if choice.output and choice.output.may_be_earbuds:
        return f"{sentence} The earbuds are in {'headset' if choice.output.in_headset_mode else 'music'} mode."
    return sentence


def switching(choice: DeviceChoice) -> str:
    if not choice.microphone:
        return NO_MICROPHONE
    sentence = f"Using {choice.microphone.name}."
    if choice.microphone.link is Link.BLUETOOTH:
        return f"{sentence} That puts the earbuds in headset mode, with lower sound quality."
    return sentence
