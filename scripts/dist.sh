#!/usr/bin/env bash
# usage: dist.sh BUILD_DIR OUTPUT_DIR
# Packs the command-line programs with every library that they load, and prints the archive's path.
# packaging/launcher.c describes the layout.
set -euo pipefail
cd "$(dirname "$0")/.."
build_dir=$1
version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build_dir/CMakeCache.txt")
name=flamewright-$version-linux-$(uname -m)
archive=$2/$name.tar.xz
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
top=$stage/$name
# Compiled into the programs, so no loaded library names them.
built_in=(libboost-dev libbpfcc-dev libcli11-dev libeigen3-dev libiberty-dev libkainjow-mustache-dev libprotozero-dev
  libsvgpp-dev nlohmann-json3-dev rapidjson-dev)

cmake --build "$build_dir" --target launcher >&2
for component in analyzer recorder; do
  cmake --install "$build_dir" --prefix "$top" --component "$component" >/dev/null
done
# The unit is for an installation under /usr.
rm -r "$top/lib/systemd" "$top/share/doc"
mkdir -p "$top"/{lib/programs,lib/loaders,licences}
mv "$top"/bin/* "$top/lib/programs"

# libdebuginfod is loaded only when it is needed.
debuginfod=$(realpath --no-symlinks "$(cc -print-file-name=libdebuginfod.so.1)")
mapfile -t libraries < <({ ldd "$top"/lib/programs/* "$debuginfod" | awk '$2 == "=>" { print $3 }' && echo "$debuginfod"; } | sort -u)
cp --dereference "${libraries[@]}" "$top/lib"
cp --dereference "$(ldd "$top/lib/programs/flamewright" | awk '/^\t\/.*ld-linux/ { print $1 }')" "$top/bin/flamewright-loader"
strip -o "$stage/launcher" "$build_dir/packaging/launcher"
for program in "$top"/lib/programs/*; do
  strip --strip-debug "$program"
  cp "$stage/launcher" "$top/bin/${program##*/}"
  ln -s ../../bin/flamewright-loader "$top/lib/loaders/${program##*/}"
done

cp LICENSE "$top"
cp --recursive --dereference /usr/share/common-licenses "$top/licences"
mapfile -t packages < <(for library in "${libraries[@]}"; do
  dpkg-query --search "*/$(basename "$(dirname "$library")")/$(basename "$(realpath "$library")")" | cut -d: -f1
done | sort -u)
{
  echo "These are Debian's packages, unchanged. The source of each is at https://snapshot.debian.org/package/SOURCE/VERSION/"
  # shellcheck disable=SC2016 # dpkg-query expands it
  dpkg-query --show --showformat '${Package} ${source:Package} ${source:Version}\n' "${packages[@]}" "${built_in[@]}"
} >"$top/licences/PACKAGES"
for package in "${packages[@]}" "${built_in[@]}"; do
  cp --dereference "/usr/share/doc/$package/copyright" "$top/licences/$package"
done

chmod -R a+rX "$top"
tar --create --owner=0 --group=0 --sort=name -C "$stage" "$name" | xz --threads=0 "${XZ_LEVEL:--6}" >"$archive"
echo "$archive"
