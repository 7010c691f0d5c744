name: Flamewright comment
description: In a workflow_run job, put the report of a pull request from a fork in a comment. It runs nothing from the fork.

inputs:
  name:
    description: The name that the measuring action was given.
    default: flamewright
  token:
    description: It needs to read actions and to write to pull requests.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Download the reports
      uses: actions/download-artifact@v8
      with:
        name: ${{ inputs.name }}
        path: ${{ runner.temp }}/flamewright-fork
        run-id: ${{ github.event.workflow_run.id }}
        github-token: ${{ inputs.token }}

    - name: Publish the report
      shell: bash
      run: '"$GITHUB_ACTION_PATH/comment.sh"'
      env:
        UNTRUSTED_REPORT: ${{ runner.temp }}/flamewright-fork/report.md
        HEAD_SHA: ${{ github.event.workflow_run.head_sha }}
        HEAD_REPOSITORY: ${{ github.event.workflow_run.head_repository.full_name }}
        HEAD_BRANCH: ${{ github.event.workflow_run.head_branch }}
        INPUT_NAME: ${{ inputs.name }}
        GH_TOKEN: ${{ inputs.token }}
        GH_ENTERPRISE_TOKEN: ${{ inputs.token }}
