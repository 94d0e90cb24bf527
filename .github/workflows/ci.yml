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
          key: ${{ runner.os }}-${{ hashFiles('tests/support/sandbox.py', 'voice_agent/storage/models.py') }}
      - name: Smoke test of the real CoreAudio and AVFoundation calls
        if: runner.os == 'macOS'
        run: uv run --frozen pytest -v tests/audio/io/test_coreaudio.py -k real_frameworks
      - run: bash .ci/run
      - name: Start with .venv hidden, as iCloud leaves it, and load every model in one process
        if: runner.os == 'macOS'
        shell: bash
        run: |
          chflags -R hidden .venv
          VYBESPK_MODELS="$VYBESPK_TEST_CACHE/models" ./voicectl setup --yes 2>&1 | tee "$RUNNER_TEMP/setup.log"
          # Setup goes on without an optional model, and a library's warning would cover the window.
          if grep -E "couldn't download|does not load|\[warning\]" "$RUNNER_TEMP/setup.log"; then exit 1; fi
