"""RealtimeSTT, tuned for speed, as a filter: raw audio in, and a line "TIME TEXT" out for each transcript.

It runs as a script under the Python of an environment that has RealtimeSTT, so it imports nothing of ours.
"""

import os
import sys
import threading
import time
from typing import Any

READ_BYTES = 1024


def main(model_folder: str) -> None:
    from RealtimeSTT import AudioToTextRecorder

    recorder = AudioToTextRecorder(
        model=model_folder,
        language="en",
        device="cpu",
        compute_type="int8",
        use_microphone=False,
        spinner=False,
        no_log_file=True,
        beam_size=1,
        post_speech_silence_duration=0.3,
        early_transcription_on_silence=0.1,  # documented as milliseconds, but compared with seconds
    )
    threading.Thread(target=report, args=[recorder], daemon=True).start()
    print("ready", flush=True)
    while audio := os.read(sys.stdin.fileno(), READ_BYTES):
        recorder.feed_audio(audio)
    recorder.shutdown()


def report(recorder: Any) -> None:
    while not recorder.is_shut_down:
        if text := recorder.text():
            print(time.time(), text, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
