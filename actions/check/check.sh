#!/usr/bin/env bash
# Runs `flamewright check` on the action's inputs.
set -euo pipefail
# shellcheck source=actions/common/measure.sh
source "$(dirname "$0")/../common/measure.sh"

in_project() { git -C "$(dirname "$INPUT_FILE")" "$@"; }

base=$INPUT_BASE
if [[ -z $base && $(in_project rev-parse HEAD) == "$PULL_REQUEST_HEAD" ]]; then
  # The branch itself was checked out, which lacks what its target has gained since they parted.
  base=$(in_project merge-base HEAD "$PULL_REQUEST_BASE") || {
    echo "::error title=Flamewright::Give actions/checkout 'fetch-depth: 0', or give this action a base."
    exit 2
  }
elif [[ -z $base ]]; then
  # A pull request is checked out merged into its target, so as for a push the base is the first parent.
  base=$(in_project cat-file commit HEAD | sed -n '/^parent /{s///p;q}')
  in_project cat-file -e "$base" 2>/dev/null || in_project fetch --quiet --depth=1 origin "$base"
fi

arguments=("$INPUT_FILE" --base "$base" --source-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob")
while IFS= read -r acceptance; do
  if [[ -n $acceptance ]]; then arguments+=("--accept=$acceptance"); fi
done <<<"$INPUT_ACCEPT"
measure check "${arguments[@]}"
