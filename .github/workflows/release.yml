name: Release
on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    # The archive holds Debian 12's libraries, with which the programs are tested.
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y ca-certificates git
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: ./run dist
      - uses: actions/upload-artifact@v7
        with:
          name: archive
          path: build/dist/*.tar.xz

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: archive
      - name: Record and draw with it, away from where it was built
        run: |
          tar --extract --file "flamewright-${GITHUB_REF_NAME#v}-linux-x86_64.tar.xz" --one-top-level=unpacked --strip-components=1
          sudo unpacked/bin/flamewright record -o bash.pprof -- bash -c 'for ((i = 0; i < 200000; ++i)); do :; done'
          unpacked/bin/flamewright flame bash.pprof | grep -c execute_command
      - name: Publish it with its checksum
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum -- *.tar.xz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes -- *.tar.xz SHA256SUMS
