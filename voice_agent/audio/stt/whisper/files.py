"""Finding or downloading a Whisper model."""

import re
from pathlib import Path

from voice_agent.domain.failure import Failure
from voice_agent.english.sentences import about_speech_models as say
from voice_agent.storage.models import HubSource, ModelStore

WHISPER_NAME = re.compile(r"(tiny|base|small|medium)(\.en)?|large-v[123]|large-v3-turbo")
HUB_ID = re.compile(r"[A-Za-z0-9][\w.-]*/[A-Za-z0-9][\w.-]*", re.ASCII)
CONVERTED_FILES = ("model.bin", "config.json", "tokenizer.json")
VOCABULARIES = ("vocabulary.txt", "vocabulary.json")  # in older conversions, and in newer ones
ORIGINAL_FILES = ("model.safetensors", "config.json", "generation_config.json", "tokenizer.json")


def fetch_whisper(name: str, store: ModelStore) -> Path:
    """A CTranslate2 model's folder, from a Whisper name, a Hugging Face id or a folder."""
    if WHISPER_NAME.fullmatch(name):
        converted, original = f"Systran/faster-whisper-{name}", f"openai/whisper-{name}"
    elif (folder := Path(name).expanduser()).is_dir():
        if missing := [file for file in CONVERTED_FILES if not (folder / file).is_file()]:
            raise Failure(say.NOT_A_WHISPER_FOLDER.format(folder=folder, file=missing[0]))
        return folder.resolve()
    elif HUB_ID.fullmatch(name) and ".." not in name and "--" not in name:
        converted = original = name
    else:
        raise Failure(say.UNKNOWN_RECOGNISER.format(name=name))
    sources = [HubSource(converted, {file: file for file in (*CONVERTED_FILES, each)}) for each in VOCABULARIES]
    sources.append(HubSource(original, {file: file for file in ORIGINAL_FILES}, f"{__package__}.conversion"))
    return store.obtain(f"whisper-{name.replace('/', '--')}", f"the recogniser {name}", sources)
