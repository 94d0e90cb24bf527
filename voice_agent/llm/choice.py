from voice_agent.llm.selection import ProviderConfig as ProviderChoice  # noqa

__all__ = ["ProviderChoice"]
