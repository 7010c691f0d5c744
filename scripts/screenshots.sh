#!/usr/bin/env bash
# usage: screenshots.sh BIN_DIR IMAGE_DIR
# Records the bundled server and takes the pictures of docs/viewing.md. Recording needs root.
set -euo pipefail
bin=$1
images=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$images"

shot() { "$bin/flamewright-gui" --size "${SIZE:-1100x660}" "${@:2}" --screenshot "$images/viewer-$1.png"; }

"$bin/flamewright" tune demo -o "$scratch/demo" >/dev/null
shot steps "$scratch/demo"

exec {server}< <(exec "$bin/flamewright-server" --port 0 --loops 1 --pool 2)
server_pid=$!
trap 'kill "$server_pid"; rm -rf "$scratch"' EXIT
read -r _ _ url <&"$server"
{
  "$bin/flamewright-load" -c 32 -d 2s "$url/json"
  "$bin/flamewright-load" -c 2 -d 1s "$url/block?ms=5"
  "$bin/flamewright-load" -c 32 -d 1s "$url/json"
} >/dev/null &
load_pid=$!
"$bin/flamewright" record -q --mode wall -p "$server_pid" -d 4s -o "$scratch/wall.pprof"
wait "$load_pid"
shot flame "$scratch/wall.pprof"
shot tree "$scratch/demo/steps/01-recv-send" --theme dark --search '^tcp_' --tab tree --select tcp_sendmsg

# With relative paths, which the picture shows.
cc -O2 -g -D_GNU_SOURCE -fdebug-prefix-map="$PWD"=. tests/workloads/division.c -o "$scratch/division"
"$bin/flamewright" record -q -F 1999 -o "$scratch/division.pprof" -- "$scratch/division"
SIZE=1500x660 shot source "$scratch/division.pprof" --tab source --select checksum
