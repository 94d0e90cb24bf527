# Sourced with $root set. Finds uv, or installs a copy inside the checkout, and defines the functions below.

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

# uv makes the checkout importable with .pth files. Under Desktop and Documents, iCloud marks all of .venv as hidden,
# and Python skips a hidden .pth file. It follows a link all the same, in every process and with no variable set.
link_packages() {
    for installed in "$root"/.venv/lib/python*/site-packages; do
        for package in voice_agent relay/vybespk_relay; do
            [ "$installed/${package##*/}" -ef "$root/$package" ] || ln -sf "$root/$package" "$installed/"
        done
    done
}

sync_environment() {
    uv=$(find_uv)
    UV_PROJECT_ENVIRONMENT="$root/.venv" "$uv" sync --project "$root" --frozen --inexact "$@" >&2
    link_packages
    "$root/.venv/bin/python" -m compileall -q "$root/voice_agent" >&2
    cp "$root/uv.lock" "$root/.venv/synced.lock"
}
