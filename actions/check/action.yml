name: Flamewright check
description: Compare a suite of benchmarks with the base, and report on the pull request what changed beyond noise.

inputs:
  file:
    description: The suite.
    default: flamewright.toml
  base:
    description: The revision to compare with. By default the pull request's target, or a push's parent.
    default: ""
  fail-above:
    description: Fail when a significant regression exceeds this many per cent. By default the suite's limit.
    default: ""
  accept:
    description: 'Regressions that may pass, one on each line, as "NAME: REASON".'
    default: ""
  arguments:
    description: More arguments for `flamewright check`, one on each line.
    default: ""
  name:
    description: Names the artifact and the comment. Give each suite in a workflow its own.
    default: flamewright
  program:
    description: The flamewright program. By default the one on PATH, else a release or a cached build.
    default: ""
  version:
    description: The release to download. By default the one that this action is pinned to, if it is.
    default: ""
  sudo:
    description: Whether to record through sudo. The commands still run as the job's user.
    default: "true"
  comment:
    description: Whether to keep a comment on the pull request.
    default: "true"
  token:
    description: Token for that comment. It needs to write to pull requests.
    default: ${{ github.token }}

outputs:
  verdict:
    description: unchanged, improvement, regression, mixed or inconclusive.
    value: ${{ steps.check.outputs.verdict }}
  outcome:
    description: The gate's, which is passed, failed or undecided. Empty without a limit.
    value: ${{ steps.check.outputs.outcome }}
  reports:
    description: The directory that holds report.md, report.html, report.json, diff.svg and the profiles.
    value: ${{ steps.check.outputs.reports }}

# Inputs reach the scripts through the environment, so that none is read as shell code on the way.
runs:
  using: composite
  steps:
    - id: locate
      name: Find Flamewright
      shell: bash
      run: '"$GITHUB_ACTION_PATH/../common/locate.sh"'
      env:
        INPUT_PROGRAM: ${{ inputs.program }}
        INPUT_VERSION: ${{ inputs.version }}
        ACTION_REF: ${{ github.action_ref }}
        ACTION_REPOSITORY: ${{ github.action_repository }}

    - id: restore
      name: Restore its build
      if: steps.locate.outputs.key != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.locate.outputs.cache }}
        key: ${{ steps.locate.outputs.key }}

    - id: build
      name: Build it
      if: steps.locate.outputs.key != '' && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/../common/build.sh"'
      env:
        CACHE: ${{ steps.locate.outputs.cache }}

    # At once, since a job whose gate fails would save nothing at its end.
    - name: Save its build
      if: steps.build.outcome == 'success'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.locate.outputs.cache }}
        key: ${{ steps.locate.outputs.key }}

    - id: check
      name: Build and compare
      shell: bash
      run: '"$GITHUB_ACTION_PATH/check.sh"'
      env:
        INPUT_FILE: ${{ inputs.file }}
        INPUT_BASE: ${{ inputs.base }}
        PULL_REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
        INPUT_FAIL_ABOVE: ${{ inputs.fail-above }}
        INPUT_ACCEPT: ${{ inputs.accept }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        PROGRAM: ${{ steps.locate.outputs.program }}
        INPUT_SUDO: ${{ inputs.sudo }}

    - name: Upload the reports
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.check.outputs.reports }}
        overwrite: true

    - name: Publish the report
      shell: bash
      run: '"$GITHUB_ACTION_PATH/../common/publish.sh"'
      env:
        REPORT: ${{ steps.check.outputs.reports }}/report.md
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_COMMENT: ${{ inputs.comment }}
        GH_TOKEN: ${{ inputs.token }}
        GH_ENTERPRISE_TOKEN: ${{ inputs.token }}

    - name: Apply the gate
      if: steps.check.outputs.gate == 'failed'
      shell: bash
      run: |
        echo "::error title=Flamewright::The gate did not pass. The job summary has the report."
        exit 1
