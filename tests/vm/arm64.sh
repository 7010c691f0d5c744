#!/usr/bin/env bash
# usage: arm64.sh BUILD_DIR [PYTEST_ARGUMENT...]
# Runs the recorder's tests on Debian's arm64 kernel and programs, under QEMU, on a CPU that signs return addresses.
set -euo pipefail
# shellcheck source=tests/vm/guest.sh
source "$(dirname "$0")/guest.sh"
shift
system=$build_dir/root

mkdir -p "$vm/kernel"
cp "$system"/boot/vmlinuz-* "$vm/kernel/vmlinuz"
for module in "${modules[@]}"; do find "$system/usr/lib/modules" -name "$module.ko" -exec cp {} "$vm/kernel" \;; done

# The guest has no compilers.
export GOARCH=arm64 GOCACHE=$build_dir/go-cache GOPROXY=off GO111MODULE=off CC=aarch64-linux-gnu-gcc
CGO_ENABLED=0 go build -o "$build_dir/workloads/goroutines" "$source_dir/tests/workloads/goroutines.go"
(cd "$source_dir/tests/workloads/stack_switches" && CGO_ENABLED=1 go build -o "$build_dir/workloads/stack_switches" .)

if (($# == 0)); then
  mapfile -t chosen < <(tests_in arm64.txt)
  set -- "${chosen[@]}"
fi
pack_initramfs "$system" "$@"
# pauth-impdef is a signature that is quick to emulate.
run_guest "console=ttyAMA0 mitigations=off" qemu-system-aarch64 -machine virt -cpu max,pauth-impdef=on,sve=off
