#!/usr/bin/env bash
# usage: run.sh BUILD_DIR [PYTEST_ARGUMENT...]
# Runs the recorder's and the lab's tests on Debian 12's own kernel, under QEMU without KVM. Its network cards lead nowhere.
set -euo pipefail
# shellcheck source=tests/vm/guest.sh
source "$(dirname "$0")/guest.sh"
shift
modules=(virtio_ring virtio "${modules[@]}" failover net_failover virtio_net e1000e)

download_kernel() {
  local package
  package=$(apt-cache depends linux-image-amd64 | grep -om1 'linux-image-6\.1\.[^ ]*') && apt-get download -qq "$package"
}

# The package is unpacked, never installed.
unpack_kernel() (
  rm -rf "$vm/kernel"
  mkdir -p "$vm/kernel"
  cd "$vm/kernel"
  echo "test-vm: fetching Debian's 6.1 kernel into $vm" >&2
  # shellcheck source=scripts/packages.sh
  source "$source_dir/scripts/packages.sh"
  download_kernel || { as_root apt-get update -qq && download_kernel; }
  local wanted=("${modules[@]/#/*/}")
  dpkg-deb --fsys-tarfile ./*.deb | tar -x --wildcards --transform 's|.*/||' '*/vmlinuz-*' "${wanted[@]/%/.ko}"
  rm ./*.deb
  mv vmlinuz-* vmlinuz
)

# boot MITIGATIONS PYTEST_ARGUMENT...
boot() {
  pack_initramfs / "${@:2}"
  run_guest "console=ttyS0 mitigations=$1" qemu-system-x86_64 -cpu qemu64 \
    -netdev hubport,id=one,hubid=0 -device virtio-net-pci,netdev=one,romfile= \
    -netdev hubport,id=two,hubid=0 -device e1000e,netdev=two,romfile=
}

[[ -f $vm/kernel/vmlinuz && -f $vm/kernel/${modules[-1]}.ko ]] || unpack_kernel
if (($# == 0)); then
  mapfile -t chosen < <(tests_in tests.txt)
  set -- "${chosen[@]}"
fi
if [[ $* == *guest_tuning.py* ]]; then boot auto tests/e2e/guest_tuning.py -k reboot; fi
boot off "$@"
