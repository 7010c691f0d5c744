# For a privileged runner, with an image that has Flamewright and your own build tools.
profile:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0
  script:
    # A merged-results pipeline runs on a merge into the target, whose first parent is the target. Any other
    # runs on the branch, and is compared with where that left the target.
    - |
      base=$CI_MERGE_REQUEST_DIFF_BASE_SHA
      if [ "$CI_MERGE_REQUEST_EVENT_TYPE" != detached ]; then base=HEAD^1; fi
    - flamewright check --base "$base" --source-url "$CI_PROJECT_URL/-/blob" -o - -o report.html
  artifacts:
    when: always
    expose_as: Flamewright report
    paths: [report.html]
