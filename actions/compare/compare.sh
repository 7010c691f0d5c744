#!/usr/bin/env bash
# Runs `flamewright compare` on the action's inputs. A failed gate is only noted, so that the report still
# gets published.
set -euo pipefail

program=${INPUT_PROGRAM:-$(command -v flamewright || true)}
if [[ -z $program ]]; then
  source=$(realpath "$(dirname "$0")/../..")
  echo "::group::Building Flamewright"
  "$source/run" build
  echo "::endgroup::"
  program=$source/build/bin/flamewright
fi

reports=$(mktemp -d "$RUNNER_TEMP/flamewright-XXXXXX")
command=("$program" compare --base "$INPUT_BASE" --head "$INPUT_HEAD"
  --pictures-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID#artifacts"
  --keep "$reports/profiles" -o "$reports/table.txt" -o "$reports/diff.svg")
for ending in md html json; do command+=(-o "$reports/report.$ending"); done
if [[ -n $INPUT_RUNS ]]; then command+=(--runs "$INPUT_RUNS"); fi
if [[ ${INPUT_INTERLEAVE:-} == true ]]; then command+=(--interleave); fi
if [[ -n $INPUT_FAIL_ABOVE ]]; then command+=(--fail-above "$INPUT_FAIL_ABOVE"); fi
while IFS= read -r argument; do
  if [[ -n $argument ]]; then command+=("$argument"); fi
done <<<"$INPUT_ARGUMENTS"
if [[ $INPUT_SUDO == true && $EUID != 0 ]]; then
  command=(sudo --non-interactive --preserve-env env "PATH=$PATH" "${command[@]}")
fi

# The runner obeys lines of the log that look like its commands, and names in a profile could.
resume=$(head -c 16 /dev/urandom | sha256sum | cut -c 1-32)
echo "::stop-commands::$resume"
status=0
"${command[@]}" 2>&1 || status=$?
echo "::$resume::"
# sudo, too, exits with 1 when it fails, but then there is no report.
if ((status == 2 || status > 3)) || [[ ! -f $reports/report.json ]]; then exit 2; fi

{
  echo "reports=$reports"
  echo "verdict=$(jq -r .verdict "$reports/report.json")"
  echo "outcome=$(jq -r '.gate.outcome // ""' "$reports/report.json")"
  if ((status != 0)); then echo gate=failed; else echo gate=passed; fi
} >>"$GITHUB_OUTPUT"
