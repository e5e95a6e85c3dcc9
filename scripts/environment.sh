# Sourced by the scripts beside it. Sets `root` and `venv`.

root=$(cd "$(dirname "$0")/.." && pwd)
venv=$root/.venv

# Install the checkout with the extras in $1, unless that was done for this pyproject.toml.
ensure_installed() {
    stamp=$venv/installed$1
    cmp -s "$root/pyproject.toml" "$stamp" && return
    python=${PYTHON:-python3}
    if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
        echo "lglrr needs Python 3.11 or later; name one in PYTHON, as in PYTHON=python3.12" >&2
        exit 2
    fi
    echo "Installing into $venv; this happens once." >&2
    [ -x "$venv/bin/pip" ] || "$python" -m venv "$venv"
    "$venv/bin/python" -m pip install --quiet --editable "$root${1:+[$1]}" >&2
    cp "$root/pyproject.toml" "$stamp"
}
