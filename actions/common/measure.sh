# shellcheck shell=bash
# What the actions share around `flamewright check` and `flamewright compare`.

# sudo-rs ignores a bare --preserve-env, and sudo logs its command line, so the environment goes through a file.
through_sudo() {
  local variables status=0
  variables=$(mktemp "$RUNNER_TEMP/environment-XXXXXX")
  env -0 | grep -zE '^[A-Za-z_][A-Za-z0-9_]*=' | grep -zvE '^(SUDO_[A-Z]+|SHELLOPTS|BASHOPTS|UID|EUID|PPID)=' >"$variables"
  # shellcheck disable=SC2016 # the inner shell expands it
  sudo -n bash -c 'while IFS= read -r -d "" pair; do export "$pair"; done <"$0"; exec "$@"' "$variables" "$@" || status=$?
  rm "$variables"
  return "$status"
}

# measure SUBCOMMAND ARGUMENT...: adds the inputs that both actions have, and sets the step's outputs. A failed
# gate is only noted, so that the report still gets published.
measure() {
  local reports ending argument resume status=0
  reports=$(mktemp -d "$RUNNER_TEMP/flamewright-XXXXXX")
  local command=("${PROGRAM:-flamewright}" "$@" --keep "$reports/profiles" -o "$reports/table.txt" -o "$reports/diff.svg"
    --pictures-url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID#artifacts")
  for ending in md html json; do command+=(-o "$reports/report.$ending"); done
  if [[ -n $INPUT_FAIL_ABOVE ]]; then command+=(--fail-above "$INPUT_FAIL_ABOVE"); fi
  while IFS= read -r argument; do
    if [[ -n $argument ]]; then command+=("$argument"); fi
  done <<<"$INPUT_ARGUMENTS"
  if [[ $INPUT_SUDO == true && $EUID != 0 ]]; then command=(through_sudo "${command[@]}"); fi

  # The runner obeys lines of the log that look like its commands, and names in a profile could.
  resume=$(head -c 16 /dev/urandom | sha256sum | cut -c 1-32)
  echo "::stop-commands::$resume"
  "${command[@]}" 2>&1 || status=$?
  echo "::$resume::"
  # A suite with a benchmark that fails exits with 2 and has a report. Any other error leaves none.
  if [[ ! -f $reports/report.json ]]; then exit 2; fi
  {
    echo "reports=$reports"
    echo "verdict=$(jq -r .verdict "$reports/report.json")"
    echo "outcome=$(jq -r '.gate.outcome // ""' "$reports/report.json")"
    if ((status != 0)); then echo gate=failed; else echo gate=passed; fi
  } >>"$GITHUB_OUTPUT"
}
