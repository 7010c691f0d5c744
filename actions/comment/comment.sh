#!/usr/bin/env bash
# The fork's code wrote the artifact, so nothing in it may choose the pull request, name a file or notify anyone.
set -euo pipefail

if [[ -L $UNTRUSTED_REPORT || ! -f $UNTRUSTED_REPORT || $(wc -c <"$UNTRUSTED_REPORT") -gt 65000 ]]; then
  echo "::error title=Flamewright::The artifact holds no report that fits a comment."
  exit 1
fi

# GitHub's event lists no pull request for a fork. One that has moved on gets its comment from a later run.
PULL_REQUEST=$(gh api --method GET "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/pulls" --raw-field state=open \
  --raw-field "head=${HEAD_REPOSITORY%%/*}:$HEAD_BRANCH" \
  --jq 'map(select(.head.sha == env.HEAD_SHA and .head.repo.full_name == env.HEAD_REPOSITORY))[0].number // ""')

REPORT=$(mktemp "$RUNNER_TEMP/report-XXXXXX")
{
  printf "<sub>Written by a job that ran this pull request's own code.</sub>\n\n"
  # A word joiner after each @, however it is spelt, and in each mark of ours.
  sed -E 's/(@|&#0*64;|&#[xX]0*40;|&commat;|<!)/\1\xe2\x81\xa0/g' "$UNTRUSTED_REPORT"
} >"$REPORT"
PULL_REQUEST=$PULL_REQUEST REPORT=$REPORT INPUT_COMMENT=true exec "$(dirname "$0")/../common/publish.sh"
