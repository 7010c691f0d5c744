# shellcheck shell=bash
# What the guests of both CPUs share. They see this machine's files read-only, and can write only to $vm/disk.
source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build_dir=$(realpath "$1")
vm=$build_dir/vm
# In the order that they must be loaded: what it takes to mount the host's files.
modules=(virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci netfs fscache 9pnet 9pnet_virtio 9p)

# tests_in FILE: prints the tests that it lists.
tests_in() { sed -n 's|^\([a-z]\)|tests/e2e/\1|p' "$source_dir/tests/vm/$1"; }

# pack_initramfs SYSTEM PYTEST_ARGUMENT...: the guest gets SYSTEM/usr as its /usr, and modules from $vm/kernel.
pack_initramfs() {
  local root=$vm/root
  rm -rf "$root"
  mkdir -p "$root"/{bin,host}
  cp "$1/bin/busybox" "$root/bin"
  cp "$vm"/kernel/*.ko "$root"
  printf '%s\n' "${modules[@]}" >"$root/modules"
  echo "$1" >"$root/system"
  install "$source_dir/tests/vm/init.sh" "$root/init"
  printf 'cd %q && FLAMEWRIGHT_BUILD=%q CI=%q /usr/bin/python3 -m pytest --color=no %s\n' \
    "$source_dir" "$build_dir" "${CI:-}" "$(printf '%q ' "${@:2}")" >"$root/tests"
  (cd "$root" && find . | cpio -o -H newc --quiet) >"$vm/initramfs"
}

# run_guest KERNEL_ARGUMENTS QEMU...
# With -icount the guest's clocks follow its instructions, so a busy host changes no result. Its CPUs take
# turns, which is slow, so the second stays offline until a test wants it.
run_guest() {
  timeout --foreground 1800 "${@:2}" -accel tcg -icount shift=2 -smp 2 -m 1536 -nodefaults \
    -display none -serial stdio -no-reboot -kernel "$vm/kernel/vmlinuz" -initrd "$vm/initramfs" \
    -append "loglevel=2 panic=-1 maxcpus=1 cryptomgr.notests flamewright_guest $1" \
    -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
    -virtfs "local,path=$vm/disk,mount_tag=disk,security_model=none" </dev/null | tee "$vm/console.log"
  grep -q '^test-vm: exit status 0' "$vm/console.log"
}

rm -rf "$vm/disk"
mkdir -p "$vm/disk"
