#!/usr/bin/env bash
# usage: test-packages.sh BUILD_DIR
# Installs BUILD_DIR/packages/*.deb in a fresh Debian root and uses them there. Then does the same with a build
# of a clone of this repository, without Qt, installed under /opt.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/bootstrap.sh
source scripts/bootstrap.sh
build_dir=$1
# Mounts are made in a namespace of our own, so none can outlive this script.
if [[ ${2:-} != --isolated ]]; then exec unshare --mount "$PWD/scripts/test-packages.sh" "$build_dir" --isolated; fi

# The bare system and the downloaded packages are kept between runs.
cache=${FLAMEWRIGHT_ROOT_CACHE:-$build_dir/debian-root}
scratch=$(mktemp -d)
root=$scratch/root
mounts=(proc sys dev var/cache/apt/archives)

clean_up() {
  for directory in "${mounts[@]}"; do umount --quiet --lazy "$root/$directory" || true; done
  rm -rf --one-file-system "$scratch"
}
trap clean_up EXIT

step() { echo "test-packages: $*"; }
fail() {
  echo "test-packages: FAILED: $*" >&2
  exit 1
}
inside() { chroot "$root" env -i PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive "$@"; }
apt_inside() {
  inside apt-get -qq -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io "$@" >"$scratch/apt.log" 2>&1 ||
    fail "apt-get $*: $(tail -n 20 "$scratch/apt.log")"
}

make_root() {
  bootstrap "$(own_suite)" "$cache"
  cp -a "$cache/$(own_suite)" "$root"
  cp --remove-destination /etc/hosts /etc/resolv.conf "$root/etc/"
  apt-config dump | { grep -i '^Acquire::.*proxy' || true; } >"$root/etc/apt/apt.conf.d/proxy"
  mkdir -p "$cache/archives/partial" "$root/packages"
  for directory in proc sys dev; do mount --bind "/$directory" "$root/$directory"; done
  mount --bind "$cache/archives" "$root/var/cache/apt/archives"
  cp "$build_dir"/packages/*.deb "$root/packages/"
  apt_inside update
}

# install_package NAME [PATTERN]: no package that matches PATTERN may come with it.
install_package() {
  step "installing $1"
  apt_inside install "/packages/$(basename "$root/packages/$1"_*.deb)"
  if [[ -n ${2:-} ]] && inside dpkg-query -W | grep -E "^($2)"; then fail "$1 brought these in"; fi
}

holds() { grep -q -- "$2" "$root$1" || fail "$1 does not hold '$2'"; }

# use_recorder PREFIX
use_recorder() {
  local flamewright=$1/bin/flamewright
  step "recording and drawing with $flamewright"
  rm -rf "${root:?}"/tmp/*
  # shellcheck disable=SC2016 # the inner shell expands it
  local busy='i=0; while ((i++ < 200000)); do :; done'
  inside "$flamewright" record -o /tmp/bash.pprof -- bash -c "$busy"
  inside "$flamewright" flame /tmp/bash.pprof -o /tmp/bash.svg
  holds /tmp/bash.svg execute_command
  inside "$flamewright" advise /tmp/bash.pprof >/dev/null
  inside bash -c "(while [[ ! -d /tmp/store ]]; do :; done; $busy; $busy) &
    $flamewright agent -F 199 -p \$! --store /tmp/store; status=\$?; kill \$! 2>/dev/null; exit \$status"
  inside "$flamewright" flame /tmp/store --since 15m -o /tmp/store.svg
  holds /tmp/store.svg execute_command
  for file in man/man1/flamewright{,-record,-agent,-server}.1.gz bash-completion/completions/flamewright \
    zsh/vendor-completions/_flamewright flamewright/agent.toml; do
    [[ -s $root$1/share/$file ]] || fail "$1/share/$file is missing"
  done
}

test_packages() {
  local heavy='libqt|libllvm|libclang|clang|gcc-[0-9]+\s|linux-headers'
  install_package flamewright "$heavy|libbpf"
  echo 'main;work 3' >"$root/one.folded"
  inside flamewright flame /one.folded -o /one.svg
  holds /one.svg work
  install_package flamewright-inferno
  inside inferno-flamegraph /one.folded >"$root/inferno.svg"
  holds /inferno.svg work
  install_package flamewright-recorder "$heavy"
  use_recorder /usr
  local findings
  findings=$(systemd-analyze verify --man=no --recursive-errors=no --root="$root" flamewright-agent.service 2>&1) ||
    fail "$findings"
  install_package flamewright-viewer
  inside QT_QPA_PLATFORM=offscreen flamewright view --screenshot /tmp/window.png /tmp/bash.pprof
  holds /tmp/window.png PNG
  # Their libraries stay, for the build that comes next.
  apt_inside purge flamewright flamewright-inferno flamewright-recorder flamewright-viewer
}

test_clone() {
  step "building a clone of the last commit"
  git clone --quiet "file://$PWD" "$scratch/clone"
  (cd "$scratch/clone" &&
    cmake --preset default -DFLAMEWRIGHT_GUI=OFF -DFLAMEWRIGHT_TESTS=OFF --log-level=WARNING >/dev/null &&
    cmake --build --preset default --parallel "$(nproc)" -- --quiet &&
    cmake --install build --prefix "$root/opt/flamewright" >/dev/null) || fail "the clone did not build and install"
  rm -rf "$scratch/clone"
  use_recorder /opt/flamewright
}

make_root
test_packages
test_clone
step passed
