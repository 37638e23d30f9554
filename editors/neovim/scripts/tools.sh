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

# require_language_servers: installs the real servers that the tests ask, and exports their paths.
require_language_servers() {
  pyright=1.1.414
  prefix="$repository/.tools/pyright-$pyright"
  export THRESH_TEST_PYRIGHT="$prefix/node_modules/.bin/pyright-langserver"
  if [ ! -x "$THRESH_TEST_PYRIGHT" ]; then
    echo "Installing Pyright into $prefix, with npm" >&2
    npm install --silent --prefix "$prefix" "pyright@$pyright" >&2
  fi

  jedi=0.47.0
  prefix="$repository/.tools/jedi-$jedi"
  export THRESH_TEST_JEDI="$prefix/bin/jedi-language-server"
  if [ ! -x "$THRESH_TEST_JEDI" ]; then
    echo "Installing jedi-language-server into $prefix, with python3" >&2
    python3 -m venv "$prefix"
    "$prefix/bin/pip" install --quiet "jedi-language-server==$jedi" jedi==0.20.2 pygls==2.1.1 >&2
  fi
}
