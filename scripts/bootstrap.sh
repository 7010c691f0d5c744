# shellcheck shell=bash
# Bare Debian systems, from the mirror that apt uses.

# shellcheck source=/dev/null
own_suite() (source /etc/os-release && echo "$VERSION_CODENAME")

debian_mirror() {
  local mirror
  # shellcheck disable=SC2016 # apt expands it
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' "Codename: $(own_suite)" | sed -n 1p)
  echo "${mirror:?apt knows no mirror of Debian; run apt-get update}"
}

# bootstrap SUITE CACHE: makes CACHE/SUITE, unless it is there.
bootstrap() {
  local mirror
  [[ ! -d $2/$1 ]] || return 0
  mirror=$(debian_mirror)
  echo "bootstrapping Debian $1" >&2
  mkdir -p "$2"
  rm -rf --one-file-system "$2/partial"
  debootstrap --variant=minbase "$1" "$2/partial" "$mirror" >"$2/debootstrap.log"
  mv "$2/partial" "$2/$1"
}
