#!/usr/bin/env bash
# usage: tuning-pictures.sh LADDER_DIR POOL_DIR [PICTURE_DIR]
# Makes the pictures of docs/tuning.md from the results of the plans ladder and worker-pool.
set -euo pipefail
ladder=$(realpath "${1:?name the results of the ladder plan}")
pool=$(realpath "${2:?name the results of the worker-pool plan}")
pictures=${3:-$(dirname "$0")/../docs/images}
mkdir -p "$pictures"

# Chromium refuses to run as root with its sandbox.
sandbox=()
((EUID != 0)) || sandbox=(--no-sandbox)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A flame graph as a PNG, which is a fraction of the size.
rasterise() {
  local height
  height=$(grep -m1 -oP '<svg [^>]*? height="\K[0-9]+' "$1")
  timeout 60 chromium --headless --disable-gpu --disable-background-networking --hide-scrollbars "${sandbox[@]}" \
    --user-data-dir="$scratch/$2" --window-size="1200,$((height + 90))" --screenshot="$pictures/$2" "file://$1" &>"$scratch/log"
}

cp "$ladder/chart.svg" "$pictures/ladder-chart.svg"
cp "$pool/chart.svg" "$pictures/pool-chart.svg"
rasterise "$ladder"/graphs/*-start.svg ladder-start.png
rasterise "$ladder"/graphs/*-netfilter.diff.svg ladder-netfilter.png
rasterise "$ladder"/graphs/*-io_uring.svg ladder-end.png
