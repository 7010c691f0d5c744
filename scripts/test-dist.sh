#!/usr/bin/env bash
# usage: test-dist.sh ARCHIVE CACHE [SUITE...]
# Unpacks the archive in bare Debian roots, where nothing is installed for it, and records and draws a program there.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/bootstrap.sh
source scripts/bootstrap.sh
archive=$1 cache=$2
shift 2
(($#)) || set -- bookworm trixie

# shellcheck disable=SC2016 # the shell in the root expands it
use='cd /tmp
busy="for ((i = 0; i < 200000; ++i)); do :; done"
/opt/bin/flamewright record -q -o cpu.pprof -- bash -c "$busy"
/opt/bin/flamewright flame cpu.pprof | grep -c execute_command
/opt/bin/flamewright record -q --mode heap -o heap.pprof -- bash -c "$busy"
/opt/bin/flamewright flame heap.pprof --metric alloc_space | grep -c execute_command
/opt/bin/flamewright tune demo -o demo -d 300ms --repeats 1 >/dev/null
grep -q tcp_sendmsg demo/report.html'

for suite; do
  bootstrap "$suite" "$cache"
  # The mounts are in a namespace of our own, so none can outlive it or change the root.
  # shellcheck disable=SC2016 # the inner shell expands it
  unshare --mount bash -ec 'for directory in opt tmp; do mount -t tmpfs none "$1/$directory"; done
    mount -t proc none "$1/proc"
    mount -t sysfs -o ro none "$1/sys"
    tar --extract --file "$2" --strip-components=1 --one-top-level="$1/opt"
    chroot "$1" env -i PATH=/usr/bin:/bin bash -ec "$3"' test-dist "$cache/$suite" "$archive" "$use"
  echo "test-dist: passed on $suite"
done
