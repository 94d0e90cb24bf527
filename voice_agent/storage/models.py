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
from voice_agent.english.sentences import about_speech_models as say
from voice_agent.storage.paths import private_folder

VOICE_NAME = re.compile(r"(?P<locale>(?P<language>[a-z]{2,3})_[A-Z]{2})-(?P<speaker>\w+)-(?P<quality>\w+)")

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
    converter: str = ""  # a module to run with two folders: what was downloaded, and where to write the model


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

    def voice(self, name: str) -> Path:
        """A Piper voice's .onnx file, with its .onnx.json beside it."""
        if name.endswith(".onnx"):
            return _own_file(name, "voice")
        if not (parts := VOICE_NAME.fullmatch(name)):
            raise Failure(say.UNKNOWN_VOICE.format(name=name))
        place = "{language}/{locale}/{speaker}/{quality}".format_map(parts.groupdict())
        source = HubSource(VOICES, {file: f"{place}/{file}" for file in (f"{name}.onnx", f"{name}.onnx.json")})
        return self.obtain(f"voice-{name}", f"the voice {name}", [source]) / f"{name}.onnx"

    def downloaded_voices(self) -> list[str]:
        return sorted(folder.name.removeprefix("voice-") for folder in self.folder.glob("voice-*"))

    def sentence_encoder(self) -> Path:
        """A folder with `model.onnx` and `tokenizer.json`."""
        files = {"model.onnx": "onnx/model_quantized.onnx", "tokenizer.json": "tokenizer.json"}
        return self.obtain("all-MiniLM-L6-v2", "the routing model", [HubSource(SENTENCE_ENCODER, files)])

    def speaker(self, name_or_path: str) -> Path:
        if name_or_path != "wespeaker":
            return _own_file(name_or_path, "speaker model")
        source = WebSource(WESPEAKER_URL, WESPEAKER_SHA256, "wespeaker_en_voxceleb_resnet34_LM.onnx")
        return self.obtain("wespeaker", "the speaker model", [source]) / source.name

    def obtain(self, name: str, what: str, sources: Sequence[Source]) -> Path:
        """The folder called `name`, filled from the first source that has every file. `what` names it in messages."""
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
            reason = error.strerror or error
            raise Failure(say.SAVE_FAILED.format(what=what, folder=self.folder, reason=reason)) from error
        return model

    def _fetch_first(self, what: str, sources: Sequence[Source], workplace: Path) -> Path:
        from voice_agent.storage.downloads import DownloadRefused, Unavailable

        for index, source in enumerate(sources):
            try:
                return self._fetch(what, source, private_folder(workplace / str(index)))
            except Unavailable as error:
                if not isinstance(error, DownloadRefused) or source is sources[-1]:
                    raise Failure(say.DOWNLOAD_FAILED.format(what=what, reason=error)) from error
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
        if isinstance(source, HubSource) and source.converter:
            return _convert(what, source.converter, folder)
        return folder


def _convert(what: str, converter: str, original: Path) -> Path:
    """In a process of its own, which hands back the gigabyte or two that conversion takes."""
    converted = private_folder(original / "converted")
    command = [sys.executable, "-P", "-m", converter, str(original), str(converted)]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise Failure(say.CONVERSION_FAILED.format(what=what)) from RuntimeError(done.stderr)
    return converted


def _own_file(path: str, kind: str) -> Path:
    file = Path(path).expanduser()
    if not file.is_file():
        raise Failure(say.NO_SUCH_FILE.format(kind=kind, path=path))
    return file.resolve()
