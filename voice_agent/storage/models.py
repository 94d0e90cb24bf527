"""The models folder. Each model is a folder of its own, which appears only once it is complete.

A model that is there is returned without touching the network, a lock or a heavy import.
"""

import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from voice_agent.domain.failure import Failure
from voice_agent.storage.paths import private_folder

WHISPER_NAME = re.compile(r"(tiny|base|small|medium)(\.en)?|large-v[123]|large-v3-turbo")
HUB_ID = re.compile(r"[A-Za-z0-9][\w.-]*/[A-Za-z0-9][\w.-]*", re.ASCII)
VOICE_NAME = re.compile(r"(?P<locale>(?P<language>[a-z]{2,3})_[A-Z]{2})-(?P<speaker>\w+)-(?P<quality>\w+)")

CONVERTED_WHISPER_FILES = ("model.bin", "config.json", "tokenizer.json")
ORIGINAL_WHISPER_FILES = ("model.safetensors", "config.json", "generation_config.json", "tokenizer.json")
VOICES = "rhasspy/piper-voices"
SENTENCE_ENCODER = "Xenova/all-MiniLM-L6-v2"
WESPEAKER_URL = (
    "https://github.com/k2-fsa/sherpa-onnx/releases/download/"
    "speaker-recongition-models/wespeaker_en_voxceleb_resnet34_LM.onnx"  # spelled so
)
WESPEAKER_SHA256 = "e9848563da86f263117134dfd7ad63c92355b37de492b55e325400c9d9c39012"


@dataclass(frozen=True)
class HubSource:
    repository: str
    files: Mapping[str, str]  # our name -> its path in the repository
    needs_conversion: bool = False


@dataclass(frozen=True)
class WebSource:
    url: str
    sha256: str
    name: str


Source = HubSource | WebSource


class ModelStore:
    """Every method blocks while it downloads, and raises Failure if it cannot.

    With `afresh`, a model that is there is downloaded again, and replaced once the new one is complete.
    """

    def __init__(self, folder: Path, progress: bool = False, afresh: bool = False) -> None:
        self.folder = folder
        self.derived = folder / "derived"  # what can be worked out again from the models
        self._progress, self._afresh = progress, afresh

    def whisper(self, name: str) -> Path:
        """A CTranslate2 model's folder, from a Whisper name, a Hugging Face id or a folder."""
        if WHISPER_NAME.fullmatch(name):
            sources = [
                *_converted_whisper(f"Systran/faster-whisper-{name}"),
                _original_whisper(f"openai/whisper-{name}"),
            ]
        elif (folder := Path(name).expanduser()).is_dir():
            return _own_whisper(folder)
        elif HUB_ID.fullmatch(name) and ".." not in name and "--" not in name:
            sources = [*_converted_whisper(name), _original_whisper(name)]
        else:
            raise Failure(f"The recogniser {name!r} is not a Whisper name like base.en, a Hugging Face id or a folder.")
        return self._obtain(f"whisper-{name.replace('/', '--')}", f"the recogniser {name}", sources)

    def voice(self, name: str) -> Path:
        """A Piper voice's .onnx file, with its .onnx.json beside it."""
        if name.endswith(".onnx"):
            return _own_file(name, "voice")
        if not (parts := VOICE_NAME.fullmatch(name)):
            raise Failure(f"{name!r} is not the name of a Piper voice; `vybespk voices` lists them.")
        place = "{language}/{locale}/{speaker}/{quality}".format_map(parts.groupdict())
        source = HubSource(VOICES, {file: f"{place}/{file}" for file in (f"{name}.onnx", f"{name}.onnx.json")})
        return self._obtain(f"voice-{name}", f"the voice {name}", [source]) / f"{name}.onnx"

    def downloaded_voices(self) -> list[str]:
        return sorted(folder.name.removeprefix("voice-") for folder in self.folder.glob("voice-*"))

    def sentence_encoder(self) -> Path:
        """A folder with `model.onnx` and `tokenizer.json`."""
        files = {"model.onnx": "onnx/model_quantized.onnx", "tokenizer.json": "tokenizer.json"}
        return self._obtain("all-MiniLM-L6-v2", "the routing model", [HubSource(SENTENCE_ENCODER, files)])

    def speaker(self, name_or_path: str) -> Path:
        if name_or_path != "wespeaker":
            return _own_file(name_or_path, "speaker model")
        source = WebSource(WESPEAKER_URL, WESPEAKER_SHA256, "wespeaker_en_voxceleb_resnet34_LM.onnx")
        return self._obtain("wespeaker", "the speaker model", [source]) / source.name

    def _obtain(self, name: str, what: str, sources: Sequence[Source]) -> Path:
        model = self.folder / name
        if model.is_dir() and not self._afresh:
            return model
        from filelock import FileLock

        try:
            unfinished = private_folder(private_folder(self.folder) / ".unfinished")
            with FileLock(unfinished / f"{name}.lock"):
                if self._afresh or not model.is_dir():  # another process may have fetched it while we waited
                    fetched = self._fetch_first(what, sources, unfinished / name)
                    if model.is_dir():
                        shutil.rmtree(replaced := unfinished / name / "replaced", ignore_errors=True)
                        model.rename(replaced)
                    fetched.rename(model)
                    shutil.rmtree(unfinished / name)
        except OSError as error:
            raise Failure(f"I couldn't save {what} in {self.folder}: {error.strerror or error}.") from error
        return model

    def _fetch_first(self, what: str, sources: Sequence[Source], workplace: Path) -> Path:
        from voice_agent.storage.downloads import DownloadRefused, Unavailable

        for index, source in enumerate(sources):
            try:
                return self._fetch(what, source, private_folder(workplace / str(index)))
            except Unavailable as error:
                if not isinstance(error, DownloadRefused) or source is sources[-1]:
                    raise Failure(f"I couldn't download {what}: {error}. Run `vybespk setup` to try again.") from error
        raise AssertionError("every model has a source")

    def _fetch(self, what: str, source: Source, folder: Path) -> Path:
        from voice_agent.storage.downloads import RemoteFile, download, on_hub

        if isinstance(source, WebSource):
            wanted = {source.name: RemoteFile(source.url, source.sha256)}
        else:  # look every file up first, so that a source that lacks one costs no download
            wanted = {name: on_hub(source.repository, path) for name, path in source.files.items()}
        for name, remote in wanted.items():
            if not (folder / name).exists():
                large = name.endswith((".bin", ".onnx", ".safetensors"))
                download(remote, folder / name, f"Downloading {what}", self._progress and large)
        return _convert(what, folder) if isinstance(source, HubSource) and source.needs_conversion else folder


def _converted_whisper(repository: str) -> list[Source]:
    """Older conversions keep their vocabulary as text, and newer ones as JSON."""
    return [
        HubSource(repository, {name: name for name in (*CONVERTED_WHISPER_FILES, vocabulary)})
        for vocabulary in ("vocabulary.txt", "vocabulary.json")
    ]


def _original_whisper(repository: str) -> Source:
    return HubSource(repository, {name: name for name in ORIGINAL_WHISPER_FILES}, needs_conversion=True)


def _convert(what: str, original: Path) -> Path:
    """In a process of its own, which hands back the gigabyte or two that conversion takes."""
    converted = private_folder(original / "converted")
    command = [sys.executable, "-P", "-m", "voice_agent.storage.whisper_conversion", str(original), str(converted)]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise Failure(f"I couldn't convert {what}; is it a Whisper model?") from RuntimeError(done.stderr)
    return converted


def _own_whisper(folder: Path) -> Path:
    if missing := [name for name in CONVERTED_WHISPER_FILES if not (folder / name).is_file()]:
        raise Failure(f"{folder} is not a faster-whisper model: it has no {missing[0]}.")
    return folder.resolve()


def _own_file(path: str, kind: str) -> Path:
    file = Path(path).expanduser()
    if not file.is_file():
        raise Failure(f"The {kind} {path} does not exist; check its path in the settings.")
    return file.resolve()
