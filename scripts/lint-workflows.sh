#!/usr/bin/env bash
# usage: lint-workflows.sh BUILD_DIR
# Checks the GitHub Actions and the workflows with actionlint, which Debian does not package.
set -euo pipefail
build_dir=$(realpath "$1")
cd "$(dirname "$0")/.."

actionlint=$(command -v actionlint || echo "$build_dir/actionlint/bin/actionlint")
if [[ ! -x $actionlint ]]; then
  if ! command -v micromamba >/dev/null; then
    echo "lint: workflows were skipped: actionlint is not on PATH, nor is micromamba to install it" >&2
    if [[ -n ${CI:-} ]]; then exit 1; fi
    exit 0
  fi
  micromamba create --quiet --yes --prefix "$build_dir/actionlint" --channel conda-forge actionlint
fi

# actionlint reads an action only when a workflow in the same repository uses it.
project=$(mktemp -d)
trap 'rm -rf "$project"' EXIT
mkdir -p "$project/.git" "$project/.github/workflows"
cp -r actions "$project"
for workflow in docs/examples/github-*.yml .github/workflows/*.yml; do
  sed 's|OWNER/flamewright/\(.*\)@.*|./\1|' "$workflow" >"$project/.github/workflows/${workflow##*/}"
done
(cd "$project" && "$actionlint")
