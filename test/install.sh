#!/bin/sh
# Installs what programs.txt names and this machine lacks. Without apt it only names them.
set -eu
cd "$(dirname "$0")"
PATH=$PATH:/usr/sbin

have() {
  if command -v apt-get >/dev/null; then
    # shellcheck disable=SC2086 # It may be a pattern.
    case $1 in /*) ls $1 >/dev/null 2>&1; return ;; esac
  else
    case $1 in *.h) return ;; /*) set -- "${1##*/}" ;; esac
  fi
  command -v "$1" >/dev/null
}

programs='' packages=''
while read -r program package; do
  case $program in '#'* | '') continue ;; esac
  have "$program" || programs="$programs ${program##*/}" packages="$packages $package"
done <programs.txt

if [ -n "$packages" ]; then
  if ! command -v apt-get >/dev/null; then
    echo "The tests need these programs. Install them, and run this again:$programs" >&2
    exit 1
  fi
  echo "Installing:$packages"
  as_root=sudo
  [ "$(id -u)" != 0 ] || as_root=
  $as_root apt-get update -q
  # shellcheck disable=SC2086 # It is a list.
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $packages
fi

cd e2e/testdata/sdk
cmp -s package-lock.json node_modules/.installed || {
  npm ci --ignore-scripts --no-audit --no-fund
  cp package-lock.json node_modules/.installed
}
