#!/usr/bin/env bash
# usage: demo.sh BIN_DIR RESULT_DIR [OPTION...]
# Runs the demo plan, with any options of `flamewright tune`, and opens the viewer when there is a display.
set -euo pipefail
bin=$1
results=$2
shift 2

privilege=()
if ((EUID != 0)); then
  if command -v sudo >/dev/null; then
    echo "demo: sampling the kernel takes root, so the recorder, and nothing else, runs through sudo" >&2
    sudo true
    privilege=(--sudo)
  else
    echo "demo: neither root nor sudo is to be had, so the graphs may lack the kernel's frames" >&2
  fi
fi

echo "demo: loading and recording the bundled server, with read/write and with recv/send" >&2
"$bin/flamewright" tune demo -o "$results" --restart "${privilege[@]}" "$@"

cat <<TEXT

read/write graph   $results/graphs/00-read-write.svg
recv/send graph    $results/graphs/01-recv-send.svg
their diff         $results/graphs/01-recv-send.diff.svg
TEXT

viewer=("$bin/flamewright-gui" --diff "$results"/pairs/01-recv-send/{base,head})
if [[ -n ${DISPLAY:-}${WAYLAND_DISPLAY:-} && -x ${viewer[0]} ]]; then
  echo "demo: opening the viewer" >&2
  setsid --fork "${viewer[@]}" </dev/null &>"$results/viewer.log"
else
  printf '\nOpen them in a browser, or on a desktop run:\n  %s\n' "${viewer[*]}"
fi
