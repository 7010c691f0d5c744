#!/usr/bin/env bash
# Runs `flamewright compare` on the action's inputs.
set -euo pipefail
# shellcheck source=actions/common/measure.sh
source "$(dirname "$0")/../common/measure.sh"

arguments=(--base "$INPUT_BASE" --head "$INPUT_HEAD")
if [[ -n $INPUT_RUNS ]]; then arguments+=(--runs "$INPUT_RUNS"); fi
if [[ ${INPUT_INTERLEAVE:-} == true ]]; then arguments+=(--interleave); fi
measure compare "${arguments[@]}"
