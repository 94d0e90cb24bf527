"""Vybespk: run a coding agent by voice."""

import os

# From 1.29, onnxruntime reports to Microsoft unless it finds this as it loads, whichever library loads it.
# `putenv` reaches C code and leaves os.environ, from which an agent's environment is copied, as the person had it.
os.putenv("ORT_DISABLE_TELEMETRY", "1")
