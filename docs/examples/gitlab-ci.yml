# For a privileged runner, with an image that has Flamewright and your own build tools.
profile:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0
  script:
    - git worktree add --force base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - make -C base bench && make bench
    - >-
      flamewright compare --base 'base/bench --iterations 100000' --head './bench --iterations 100000'
      --interleave --fail-above 2 -o - -o report.html
  artifacts:
    when: always
    expose_as: Flamewright report
    paths: [report.html]
