# Read by bash before a page's commands.
set -Eeuo pipefail
# By a signal, so that a failure inside $(...) ends the page too.
trap 'lines=($LINENO ${BASH_LINENO[*]}); echo "Line ${lines[-2]} of $0 failed." >&2; kill $$' ERR

# These really run, with one difference each.

conceptset() {
    [ "$1" = serve ] || { command conceptset "$@"; return; }
    # A server never ends by itself, so it is stopped once it listens.
    local line
    coproc server { exec conceptset "$@" 2>&1; }
    while read -r line <&"${server[0]}"; do
        echo "$line" >&2
        [[ $line != *"Serving snapshot"* ]] || { kill "$server_PID"; wait; return; }
    done
    return 1
}

# It reaches the page's server whatever the address, and an error status fails the page.
curl() { command curl --fail-with-body --connect-to "::$SERVER_ADDRESS" "$@"; }

# The paths that need root are moved into the reader's folder.
sudo() { "$@"; }

# These cannot run in a test, and are checked as far as they can be.

# It would run the tests again. The target must exist.
make() { command make --dry-run --directory "$CHECKOUT" "$@" >/dev/null; }

# A benchmark takes minutes, or needs data that we may not ship. It must import.
python() {
    if [[ $* == "-m tests.benchmarks."* ]]; then
        PYTHONPATH=$CHECKOUT command python -c "import $2"
    else
        command python "$@"
    fi
}

# There is no engine. The Compose file must exist, and have the service that is named.
docker() {
    [[ "$1 $2" == "compose -f" && -f $3 ]] && { [ "$4" != exec ] || grep -q "^  $5:" "$3"; }
}

# These would change the machine or reach a registry. .ci/check-install runs venv and pip.
apt-get() { [ "$1" = install ]; }
pip() { [ "$1" = install ]; }
python3() { [ "$1 $2" = "-m venv" ]; }
useradd() { [ "${*: -1}" = conceptset ]; }
