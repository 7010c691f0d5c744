#!/usr/bin/env bash
# Writes $REPORT to the job summary, and keeps one comment on the pull request up to date with it.
set -euo pipefail

cat "$REPORT" >>"$GITHUB_STEP_SUMMARY"
if [[ $INPUT_COMMENT != true || -z $PULL_REQUEST ]]; then exit 0; fi

issues=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues
export MARK="<!-- flamewright-report: ${INPUT_NAME//[^A-Za-z0-9_.]/_} -->"

# A person's token can say whose it is. A workflow's can't, and then a bot writes the comments.
LOGIN=$(gh api "$GITHUB_API_URL/user" --jq .login 2>/dev/null) || LOGIN=
export LOGIN

# Anyone can paste the mark into a comment of their own, so the author counts too.
own_comments() {
  gh api --paginate "$issues/$PULL_REQUEST/comments?per_page=100" --jq '.[]
    | select(if env.LOGIN == "" then .user.type == "Bot" else .user.login == env.LOGIN end)
    | select(.body // "" | contains(env.MARK)) | .id'
}

write_comment() {
  local ids method=POST address=$issues/$PULL_REQUEST/comments
  ids=$(own_comments) || return
  if [[ -n $ids ]]; then method=PATCH address=$issues/comments/${ids%%$'\n'*}; fi
  printf '\n%s' "$MARK" | cat "$REPORT" - | gh api --silent --method "$method" "$address" --field body=@-
}

# The gate must not depend on whether the comment could be written.
if ! failure=$(write_comment 2>&1); then
  if [[ $failure == *"not accessible by"* ]]; then
    reason="The token can't write to pull requests, as is usual for one from a fork."
  else
    reason=${failure//$'\n'/ }
  fi
  echo "::warning title=Flamewright::The report is in the job summary only. $reason"
fi
