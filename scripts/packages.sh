# shellcheck shell=bash
# Installs the Debian packages that scripts/packages.txt lists for some tasks.

# as_root COMMAND...: runs a command as root, saying so when that takes sudo.
as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    echo "run: using sudo for: $*" >&2
    sudo "$@"
  else
    echo "run: this needs root, and sudo is not installed. As root, run: $*" >&2
    exit 2
  fi
}

# first_known PACKAGE...: prints the first that apt can install.
first_known() {
  local package
  for package; do
    if LC_ALL=C apt-cache policy "$package" | grep 'Candidate: [^(]' >/dev/null; then
      echo "$package"
      return
    fi
  done
  return 1
}

# need_packages GROUP...: what this system does not offer is named, and the task goes on without it.
need_packages() {
  local group choices package installed="" lacking=() wanted=() unknown=()
  if command -v dpkg-query >/dev/null; then
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' | sed -n 's/^installed //p' | tr -s ', ' '\n')
  fi
  while read -r group choices; do
    [[ -n $group && " $* " == *" $group "* ]] || continue
    grep -qxF "${choices// /$'\n'}" <<<"$installed" || lacking+=("$choices")
  done <scripts/packages.txt
  ((${#lacking[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "run: this system has no apt. It needs what Debian calls: ${lacking[*]%% *}" >&2
    return
  fi
  as_root apt-get update -qq
  for choices in "${lacking[@]}"; do
    # shellcheck disable=SC2086 # one word for each choice
    if package=$(first_known $choices); then wanted+=("$package"); else unknown+=("${choices%% *}"); fi
  done
  if ((${#unknown[@]})); then echo "run: apt does not have these Debian packages. Install their like: ${unknown[*]}" >&2; fi
  ((${#wanted[@]})) || return 0
  echo "run: installing ${wanted[*]}" >&2
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${wanted[@]}"
}
