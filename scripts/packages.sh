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

# need_packages GROUP...
need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "run: not a Debian system; assuming the equivalents of scripts/packages.txt are installed" >&2
    return
  fi
  local group package rest installed missing=()
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n')
  while read -r group package rest; do
    [[ -n $group && " $* " == *" $group "* ]] || continue
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done <scripts/packages.txt
  ((${#missing[@]})) || return 0
  echo "run: installing ${missing[*]}" >&2
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}
