#!/usr/bin/env bash
# usage: arm64-root.sh ROOT
# Unpacks Debian's arm64 packages, without running any of them. ROOT is what the cross compiler builds against,
# and its /usr is the QEMU guest's.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=scripts/bootstrap.sh
source scripts/bootstrap.sh
root=$1
packages=$(awk '$1 == "arm64-root" || ($1 == "build" && $2 ~ /-dev$/) { printf "%s,", $2 }' scripts/packages.txt)
if [[ -f $root/packages && $(<"$root/packages") == "$packages" ]]; then exit; fi

echo "unpacking Debian for arm64 in $root" >&2
rm -rf --one-file-system "$root"
mkdir -p "$root"
mmdebstrap --quiet --variant=extract --arch=arm64 --include="$packages" "$(own_suite)" "$root" "$(debian_mirror)"
for directory in bin lib sbin; do
  [[ ! -L $root/$directory ]] || continue
  cp --archive --link --no-clobber "$root/$directory" "$root/usr"
  rm -r "${root:?}/$directory"
  ln -s "usr/$directory" "$root/$directory"
done
# The linker would follow these out of the root.
find "$root/usr/lib" -lname '/*' -printf '%l %p\n' | while read -r target link; do
  ln --symbolic --force --no-dereference --relative "$root$target" "$link"
done
# The guest can't write them, and would take a minute to compile pytest.
/usr/bin/python3 -m compileall -qq "$root"/usr/lib/python3* || true
echo "$packages" >"$root/packages"
