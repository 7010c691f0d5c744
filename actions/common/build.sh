#!/usr/bin/env bash
# Builds the archive, which has no viewer, and unpacks it in $CACHE.
set -euo pipefail
source=$(realpath "$(dirname "$0")/../..")
XZ_LEVEL=-0 "$source/run" dist
mkdir -p "$CACHE"
tar --extract --file "$source"/build/dist/flamewright-*.tar.xz --strip-components=1 -C "$CACHE"
