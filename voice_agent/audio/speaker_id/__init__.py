"""Who is speaking: enrolment, and the check that stands between a spoken "yes" and consent."""

from voice_agent.audio.speaker_id.speakers import PIPED, Speakers

__all__ = ["PIPED", "Speakers"]
