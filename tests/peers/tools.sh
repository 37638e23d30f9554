# Sourced by the scripts beside it. Installs what is missing, puts it on PATH, and leaves the shell in this folder.

cd "$(dirname "${BASH_SOURCE[0]}")"
tools="$(cd ../.. && pwd)/.tools/peers"

fail() {
  echo "error: $*" >&2
  exit 1
}

# The conformance suite crashes on Node 20, and npm picks a far older acpx there.
node_version=26
if ! compgen -G "$tools/conda-meta/nodejs-$node_version.*" > /dev/null; then
  command -v micromamba > /dev/null || fail "micromamba is not on PATH. It installs Node and Python from conda-forge."
  rm -rf "$tools"
  micromamba create --yes --quiet --prefix "$tools" --channel conda-forge "nodejs=$node_version" python=3.13 pip
fi
export PATH="$tools/bin:$PATH"

if ! cmp -s package-lock.json node_modules/.installed-lock.json; then
  # Not `npm ci`: it refuses the lock file, which lacks the builds for other platforms of an optional part of acpx.
  npm install --no-save --ignore-scripts --no-audit --no-fund --loglevel=error
  cp package-lock.json node_modules/.installed-lock.json
fi
if ! cmp -s requirements.txt "$tools/installed-requirements.txt"; then
  python -m pip install --quiet --root-user-action=ignore --requirement requirements.txt
  cp requirements.txt "$tools/installed-requirements.txt"
fi

# LiteLLM and the vendors' SDKs pin other versions than the MCP SDK does, so they have an environment of their own.
vendors="$(dirname "$tools")/vendors"
if ! cmp -s vendors/requirements.txt "$vendors/installed-requirements.txt"; then
  python -m venv --clear "$vendors"
  "$vendors/bin/pip" install --quiet --no-compile --no-deps --requirement vendors/requirements.txt
  cp vendors/requirements.txt "$vendors/installed-requirements.txt"
fi
export VENDORS_BIN="$vendors/bin"
