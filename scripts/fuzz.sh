#!/usr/bin/env bash
# usage: fuzz.sh BUILD_DIR [SECONDS [NAME...]]
# Runs the fuzz targets, one to a core. Corpora grow in the build directory from one run to the next.
set -euo pipefail
cd "$(dirname "$0")/.."
export build_dir=$1 seconds=${2:-300}
names=("${@:3}")
if ((${#names[@]} == 0)); then
  for source in tests/fuzz/*_fuzzer.cpp; do names+=("$(basename "$source" _fuzzer.cpp)"); done
fi

fuzz() {
  local work=$build_dir/runs/$1 longest=16384
  mkdir -p "$work/corpus"
  if [[ $1 == runtimes ]]; then
    longest=1048576
    for seed in tests/runtimes/transcripts/*.gz; do zcat "$seed" >"$work/corpus/$(basename "$seed" .gz)"; done
  fi
  if "$build_dir/fuzz-bin/$1_fuzzer" -max_total_time="$seconds" -timeout=20 -rss_limit_mb=3072 \
    -max_len="$longest" -entropic_scale_per_exec_time=1 \
    -artifact_prefix="$work/" "$work/corpus" "tests/fuzz/inputs/$1" >"$work/log" 2>&1; then
    echo "$1: clean; $(tail -n 1 "$work/log")"
  else
    echo "$1: FAILED. See $work/log; once mended, keep the input in tests/fuzz/inputs/$1."
    return 1
  fi
}
export -f fuzz
# shellcheck disable=SC2016 # the inner shell expands it
printf '%s\n' "${names[@]}" | xargs -P "$(nproc)" -n 1 bash -c 'fuzz "$1"' fuzz
