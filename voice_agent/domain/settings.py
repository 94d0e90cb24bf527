"""The shape and limits of the settings. Their defaults and explanations are in `default_config.toml`."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from voice_agent.domain.agents import AgentKind

Gap = Annotated[float, Field(ge=0.1, le=10)]
Wait = Annotated[float, Field(ge=0, le=3600)]
Interval = Annotated[float, Field(ge=1, le=3600)]
Name = Annotated[str, Field(min_length=1)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)


class AgentSettings(Section):
    name: AgentKind
    command: str | list[str]
    check_model: bool
    claude_code_model: Name
    codex_model: Name
    claude_code_mode: Literal["manual", "accept_edits", "plan", "auto", "dont_ask"]
    codex_mode: Literal["read_only", "workspace", "auto_review"]
    project_roots: list[str]


class SttSettings(Section):
    model: Name
    accurate_model: str
    live_words: bool
    project_words: bool


class TtsSettings(Section):
    voice: Name
    rate: Annotated[float, Field(ge=0.5, le=3)]
    resume_after_interrupt: Literal["auto", "always", "never"]
    status_updates: bool


class AudioSettings(Section):
    microphone: Name
    output_only_devices: list[str]
    echo_cancellation: bool
    cue_volume: Annotated[float, Field(ge=0, le=1)]
    keep_awake: bool


class SpeakerIdSettings(Section):
    model: Name


class Pauses(Section):
    end_of_speech_s: Gap
    breath_gap_s: Gap
    destructive_breath_gap_s: Gap
    continuation_s: Gap
    answer_wait_s: Wait
    barge_in_s: Gap
    resume_wait_s: Wait
    update_quiet_s: Wait
    progress_s: Interval
    permission_reminder_s: Interval
    filler_s: Wait
    bare_yes_s: Interval
    unfinished_sentence_s: Wait


class LlmSettings(Section):
    provider: Literal["auto", "anthropic", "openai", "agent", "relay", "none"]
    use_agent: Literal["ask", "yes", "no"]
    decisions: Literal["local", "jev", "openai", "none"]
    base_url: str
    fast_model: str
    research_model: str
    deep_model: str
    daily_cap_usd: Annotated[float, Field(ge=0)]
    rewrite_timeout_s: Annotated[float, Field(ge=0.1, le=120)]
    research_timeout_s: Interval


class HistorySettings(Section):
    keep_days: Annotated[int, Field(ge=0, le=3650)]


class Settings(Section):
    version: Literal[1]
    agent: AgentSettings
    stt: SttSettings
    tts: TtsSettings
    audio: AudioSettings
    speaker_id: SpeakerIdSettings
    pauses: Pauses
    llm: LlmSettings
    history: HistorySettings

    def changed(self, section: str, key: str, value: object) -> "Settings":
        """A copy with one value replaced. Raises ValidationError if it is out of range."""
        values = self.model_dump()
        values[section][key] = value
        return Settings.model_validate(values)
