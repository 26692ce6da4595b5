#!/usr/bin/env bash
# Starts a team of daho-zeromq processes on this machine, and waits for it.
# Usage: team.sh [ROBOTS [PROGRAM [FLAG...]]]
set -u
robots=${1:-4}
program=${2:-$(dirname "$0")/../../build/release/bin/daho-zeromq}
if [[ ! $robots =~ ^[1-9][0-9]{0,2}$ ]]; then
  echo "team.sh: the number of robots is '$robots', but must be from 2 to 999" >&2
  exit 2
fi

trap 'kill $(jobs -p) 2>/dev/null' EXIT
for ((id = 0; id < robots; ++id)); do
  "$program" --id "$id" --robots "$robots" "${@:3}" &
done
for ((id = 0; id < robots; ++id)); do
  wait -n || exit
done
