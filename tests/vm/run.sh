#!/usr/bin/env bash
# usage: run.sh BUILD_DIR [PYTEST_ARGUMENT...]
# Runs the recorder's and the lab's tests on Debian 12's own kernel, under QEMU without KVM. The guest sees this
# machine's files read-only, and its network cards lead nowhere.
set -euo pipefail
source_dir=$(cd "$(dirname "$0")/../.." && pwd)
build_dir=$(realpath "$1")
shift
vm=$build_dir/vm
# In the order that they must be loaded: what it takes to mount the host's files, and the cards' drivers.
modules=(virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci netfs fscache 9pnet 9pnet_virtio 9p
  failover net_failover virtio_net e1000e)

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

pack_initramfs() {
  local root=$vm/root
  rm -rf "$root"
  mkdir -p "$root"/{bin,host}
  cp /bin/busybox "$root/bin"
  cp "$vm"/kernel/*.ko "$root"
  printf '%s\n' "${modules[@]}" >"$root/modules"
  install "$source_dir/tests/vm/init.sh" "$root/init"
  printf 'cd %q && FLAMEWRIGHT_BUILD=%q CI=%q /usr/bin/python3 -m pytest --color=no %s\n' \
    "$source_dir" "$build_dir" "${CI:-}" "$(printf '%q ' "$@")" >"$root/tests"
  (cd "$root" && find . | cpio -o -H newc --quiet) >"$vm/initramfs"
}

# boot MITIGATIONS PYTEST_ARGUMENT...
# With -icount the guest's clocks follow its instructions, so a busy host changes no result. Its CPUs take
# turns, which is slow, so the second stays offline until a test wants it.
boot() {
  pack_initramfs "${@:2}"
  timeout --foreground 1200 qemu-system-x86_64 -accel tcg -icount shift=2 -cpu qemu64 -smp 2 -m 1536 -nodefaults \
    -display none -serial stdio -no-reboot -kernel "$vm/kernel/vmlinuz" -initrd "$vm/initramfs" \
    -append "console=ttyS0 loglevel=2 panic=-1 maxcpus=1 mitigations=$1 cryptomgr.notests flamewright_guest" \
    -netdev hubport,id=one,hubid=0 -device virtio-net-pci,netdev=one,romfile= \
    -netdev hubport,id=two,hubid=0 -device e1000e,netdev=two,romfile= \
    -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
    -virtfs "local,path=$vm/disk,mount_tag=disk,security_model=none" </dev/null | tee "$vm/console.log"
  grep -q '^test-vm: exit status 0' "$vm/console.log"
}

[[ -f $vm/kernel/vmlinuz && -f $vm/kernel/${modules[-1]}.ko ]] || unpack_kernel
if (($# == 0)); then
  mapfile -t chosen < <(sed -n 's|^\([a-z]\)|tests/e2e/\1|p' "$source_dir/tests/vm/tests.txt")
  set -- "${chosen[@]}"
fi
# What the guest keeps from one boot to the next.
rm -rf "$vm/disk"
mkdir "$vm/disk"
if [[ $* == *guest_tuning.py* ]]; then boot auto tests/e2e/guest_tuning.py -k reboot; fi
boot off "$@"
