# Sourced with $root set. Finds uv, or installs a copy inside the checkout, and defines sync_environment.

find_uv() {
    command -v uv && return
    own="$root/.cache/uv"
    if [ ! -x "$own/bin/uv" ]; then
        echo "Fetching uv, which installs the Python dependencies, into $own" >&2
        PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --target "$own" uv >&2 ||
            curl -LsSf https://astral.sh/uv/install.sh | UV_UNMANAGED_INSTALL="$own/bin" sh >&2
    fi
    [ -x "$own/bin/uv" ] || { echo "Could not fetch uv. Install it, or pip or curl, and try again." >&2; return 1; }
    echo "$own/bin/uv"
}

sync_environment() {
    uv=$(find_uv)
    UV_PROJECT_ENVIRONMENT="$root/.venv" "$uv" sync --project "$root" --frozen --inexact "$@" >&2
    "$root/.venv/bin/python" -m compileall -q "$root/voice_agent" >&2
    cp "$root/uv.lock" "$root/.venv/synced.lock"
}
