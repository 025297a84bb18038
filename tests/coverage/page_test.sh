#!/usr/bin/env bash
# usage: page_test.sh GENERATOR PAGE
set -euo pipefail

if ! "$1" | diff --unified=0 "$2" -; then
  echo "$2 is out of date. Run: ./bazelw run //tools/coverage:page > $2"
  exit 1
fi
