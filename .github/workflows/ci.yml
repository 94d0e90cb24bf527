name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, python: "3.11" }
          - { os: ubuntu-latest, python: "3.13" }
          - { os: macos-latest, python: "3.12" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      UV_PYTHON: ${{ matrix.python }}
      VYBESPK_TEST_CACHE: ${{ github.workspace }}/.cache/tests
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - uses: actions/cache@v4
        with:
          path: .cache/tests
          key: ${{ runner.os }}-${{ hashFiles('evals/harness/sandbox.py', 'voice_agent/storage/models.py') }}
      - name: Smoke test of the real CoreAudio and AVFoundation calls
        if: runner.os == 'macOS'
        run: uv run --frozen pytest -v tests/sound/test_coreaudio.py -k real_frameworks
      - run: bash .ci/run
