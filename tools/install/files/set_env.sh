# Points builds and programs at this copy of ascend_fake, wherever it has been moved. In Bash or Zsh:
#
#   source PREFIX/set_env.sh
#
# shellcheck shell=bash

# shellcheck disable=SC2128 # Without an index it is valid in every shell. Zsh has the path in $0.
_ascend_fake_root=$(dirname -- "$(readlink -f -- "${BASH_SOURCE:-$0}")")

if [ ! -f "$_ascend_fake_root/share/ascend_fake/files.txt" ]; then
  echo "set_env.sh cannot tell where it is. Source it from Bash or Zsh." >&2
  unset _ascend_fake_root
  return 1
fi

# Puts $2 at the front of the search path named $1, unless it is there already.
_ascend_fake_prepend() {
  eval "set -- \"\$1\" \"\$2\" \"\${$1:-}\""
  case "$3:" in
    "$2":*) export "$1=$3" ;;
    *) export "$1=$2${3:+:$3}" ;;
  esac
}

export ASCEND_CANN_PACKAGE_PATH="$_ascend_fake_root"
export ASCEND_HOME_PATH="$_ascend_fake_root"
export ASCEND_INSTALL_PATH="$_ascend_fake_root"
export ASCEND_TOOLKIT_HOME="$_ascend_fake_root"
_ascend_fake_prepend CMAKE_PREFIX_PATH "$_ascend_fake_root"
_ascend_fake_prepend LD_LIBRARY_PATH "$_ascend_fake_root/lib64"
_ascend_fake_prepend PKG_CONFIG_PATH "$_ascend_fake_root/lib64/pkgconfig"

unset -f _ascend_fake_prepend
unset _ascend_fake_root
