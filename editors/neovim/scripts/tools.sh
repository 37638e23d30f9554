# Shared by the scripts beside it.

plugin=$(cd "$(dirname "$0")/.." && pwd)
repository=$(cd "$plugin/../.." && pwd)

# require_tools FOLDER PACKAGE...: installs conda-forge packages into .tools/FOLDER, unless they are there.
# Each package is named after its program.
require_tools() {
  prefix="$repository/.tools/$1"
  shift
  for package in "$@"; do
    [ -x "$prefix/bin/${package%%=*}" ] && continue
    if ! command -v micromamba >/dev/null; then
      echo "Missing: $* in $prefix/bin. Install micromamba, and this script fetches them from conda-forge." >&2
      exit 1
    fi
    echo "Installing $* into $prefix" >&2
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" >&2
  done
}
