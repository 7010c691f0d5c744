# Copy to .github/workflows/benchmark-comments.yml on the default branch. It has a token that can write, so it must
# never check out or run the fork's code.
name: Benchmark comments
on:
  workflow_run:
    workflows: [Benchmarks]
    types: [completed]

permissions:
  actions: read
  pull-requests: write

jobs:
  comment:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      github.event.workflow_run.conclusion != 'cancelled' &&
      github.event.workflow_run.head_repository.full_name != github.repository
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/flamewright/actions/comment@main
