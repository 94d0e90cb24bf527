import sys

from voice_agent.agents.host.server import main

main(*sys.argv[1:])
