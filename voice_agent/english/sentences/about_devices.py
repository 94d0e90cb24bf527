"""What we say about microphones and outputs."""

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
PIPE_UNREADABLE = (
    "I can't decode the piped recording. Pipe WAV, or raw 16 kHz mono signed 16-bit audio, or name the file to --input."
)
NOT_A_RECORDING = "{path} is not a recording that I can read; try WAV, FLAC, MP3 or M4A."
READ_FAILED = "I couldn't read {path}: {reason}."
WRITE_FAILED = "Can't write speech to {path}: {reason}. Choose another output file."
MUTED = "{name} is muted in the system's sound settings, so I can't hear you."
SILENT = "No sound is coming from {name}, even after reopening it. Open the lid, or check its switch."

LISTENING_ON = "Listening on {name}."
ON_DEFAULT = "I'm listening on {name}, the system's default."
ON_REQUESTED = "I'm listening on {name}, as you asked."
ON_OTHER_THAN_EARBUDS = "I'm listening on {name}, so that the earbuds keep their sound quality."
ON_FALLBACK = "I'm listening on {name}, because the one you chose is not connected."
HEADSET_MODE = "The earbuds are in headset mode."
MUSIC_MODE = "The earbuds are in music mode."

USING = "Using {name}."
USING_BLUETOOTH = "Using {name}. That puts the earbuds in headset mode, with lower sound quality."
NO_SUCH_KIND = "There is no {which} microphone connected."
NO_SUCH_NAME = "There is no microphone called {which} connected."
