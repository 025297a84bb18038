# Installs tools and says so. Sourced by bazelw and .ci/run.
# shellcheck shell=bash

cache=$(readlink -m "${ASCEND_FAKE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ascend_fake}")

have() { command -v "$1" >/dev/null; }
say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }
die() {
  say "$@"
  exit 1
}

# A folder counts only once it is marked, so an interrupted download is done again.
is_complete() { [[ -f $1/.complete ]]; }
mark_complete() { touch "$1/.complete"; }

lock_cache() {
  mkdir -p "$cache" || die "Cannot write $cache. Set ASCEND_FAKE_CACHE to another folder."
  exec 9>"$cache/lock"
  flock 9
}
unlock_cache() { exec 9>&-; }

# install_packages DEBIAN_PACKAGE...
install_packages() {
  (($# > 0)) || return 0
  local advice="sudo apt-get install $*" sudo=()
  have apt-get || die "Missing: $*. Install your distribution's equivalents. On Debian or Ubuntu: $advice"
  if (($(id -u) != 0)); then
    sudo=(sudo)
    [[ -t 0 ]] || sudo+=(--non-interactive)
  fi
  say "Installing $* with apt-get"
  # One unreachable source fails the update, though the others may be enough.
  "${sudo[@]}" apt-get -qq update >&2 || true
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "$@" >&2 ||
    die "Cannot install them. Run: $advice"
}

# create_conda_env FOLDER PACKAGE... Fails if there is no conda or it cannot supply the packages.
create_conda_env() {
  local folder=$1 conda
  shift
  for conda in micromamba mamba conda; do
    have "$conda" || continue
    say "Installing $* from conda-forge, into $folder"
    rm -rf "$folder"
    "$conda" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" >&2 || continue
    mark_complete "$folder"
    return 0
  done
  return 1
}
