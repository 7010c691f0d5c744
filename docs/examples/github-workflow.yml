# Copy to .github/workflows/profile.yml, and put in your own build and benchmark commands.
name: Profile
on: pull_request

permissions:
  contents: read
  pull-requests: write

# An older run must not overwrite the comment of a newer one.
concurrency:
  group: profile-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  compare:
    runs-on: ubuntu-latest
    # Flamewright is built with Debian 12's packages. Sampling needs the host's kernel.
    container:
      image: debian:12
      options: --privileged
    steps:
      - run: apt-get update && apt-get install -y ca-certificates g++ gh git jq make

      # The head is the pull request merged into its target, so the base is that merge's first parent.
      - uses: actions/checkout@v4
        with:
          path: head
          fetch-depth: 2
          persist-credentials: false
      - run: git -C head worktree add ../base HEAD^1
      - run: make -C base bench && make -C head bench

      - uses: OWNER/flamewright/actions/compare@main
        with:
          base: base/bench --iterations 100000
          head: head/bench --iterations 100000
          fail-above: 2
          interleave: true
          runs: ""
