#!/usr/bin/env bash
# Finds the program without building it: the one named, the one on PATH, or a release. Otherwise it says where a
# build is to be cached, and under which key.
set -euo pipefail
directory=$RUNNER_TEMP/flamewright-program
program=${INPUT_PROGRAM:-}
version=${INPUT_VERSION:-}
if [[ -z $program && -z $version ]]; then program=$(command -v flamewright || true); fi
if [[ -z $version && ${ACTION_REF:-} =~ ^v[0-9]+\.[0-9]+\.[0-9]+$ ]]; then version=$ACTION_REF; fi

if [[ -z $program && -n $version ]]; then
  archive=flamewright-${version#v}-linux-$(uname -m).tar.xz
  mkdir -p "$directory"
  cd "$directory"
  for file in "$archive" SHA256SUMS; do
    curl --fail --silent --show-error --location --retry 3 --remote-name \
      "$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v${version#v}/$file"
  done
  grep --fixed-strings " $archive" SHA256SUMS | sha256sum --check --quiet
  tar --extract --file "$archive" --strip-components=1
  program=$directory/bin/flamewright
fi

if [[ -z $program ]]; then
  cd "$(dirname "$0")/../.."
  sources=$(find CMakeLists.txt analyzer cmake collector packaging scripts target-server -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
  printf 'cache=%s\nkey=flamewright-%s-%s\n' "$directory" "$(uname -m)" "${sources%% *}" >>"$GITHUB_OUTPUT"
  program=$directory/bin/flamewright
fi
echo "program=$program" >>"$GITHUB_OUTPUT"
