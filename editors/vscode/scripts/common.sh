# Sourced by the scripts beside it. Leaves the shell in the extension's folder.

# Relative paths in these variables mean the caller's folder.
for variable in THRESH_BIN THRESH_FAKE_MODEL; do
  case "${!variable:-}" in
    "" | /* | [A-Za-z]:*) ;;
    *) export "$variable=$PWD/${!variable}" ;;
  esac
done

cd "$(dirname "${BASH_SOURCE[0]}")/.."
repository=$(cd ../.. && pwd)

fail() {
  echo "error: $*" >&2
  exit 1
}

require() {
  command -v "$1" > /dev/null || fail "$1 is not on PATH. $2"
}

install_packages() {
  require npm "Install Node.js 20.19 or later."
  if ! cmp -s package-lock.json node_modules/.installed-lock.json; then
    npm ci --ignore-scripts --no-audit --no-fund --loglevel=error
    cp package-lock.json node_modules/.installed-lock.json
  fi
}
