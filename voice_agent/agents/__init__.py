"""The coding agents, each behind one protocol, and the tmux server that they live in.

Each agent has a host: a small process in a tmux pane that starts the agent's program, follows it through that
kind's `Driver`, and keeps what it learns in a `HostState`. The listener and the scripting commands each hold an
`AgentHandle`, which calls the host over a private socket. One process therefore decides every race (the first answer
wins, sends take turns), and requests and results wait there while no listener runs.
"""
