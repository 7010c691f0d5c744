#!/usr/bin/env bash
# usage: lint.sh check BUILD_DIR | format
set -euo pipefail
cd "$(dirname "$0")/.."

sources() { git ls-files --cached --others --exclude-standard -z -- "$@"; }
native() { sources '*.cpp' '*.hpp' '*.c' '*.h' '*.js'; }
python_tool() { /usr/bin/python3 -m "$@"; }

if [[ $1 == format ]]; then
  native | xargs -0 clang-format-19 -i
  sources '*.py' | xargs -0 /usr/bin/python3 -m black -q -l 110
  exit
fi

echo "lint: formatting"
native | xargs -0 clang-format-19 --dry-run -Werror
sources '*.py' | xargs -0 /usr/bin/python3 -m black -q -l 110 --check --diff
echo "lint: includes"
sources '*.cpp' '*.hpp' '*.c' '*.h' | xargs -0 /usr/bin/python3 scripts/include_circles.py
echo "lint: shell"
sources '*.sh' run .ci/run | xargs -0 shellcheck -x
echo "lint: Python"
sources '*.py' | xargs -0 /usr/bin/python3 -m flake8
mapfile -d '' typed < <(sources '*.py' ':!tests/e2e')
python_tool mypy --cache-dir "$2/mypy" "${typed[@]}"
echo "lint: JavaScript"
sources '*.js' | NODE_PATH=/usr/share/nodejs:/usr/lib/nodejs xargs -0r /usr/bin/eslint --format unix
echo "lint: workflows"
scripts/lint-workflows.sh "$2"
echo "lint: clang-tidy"
run-clang-tidy-19 -quiet -p "$2" -j "$(nproc)" -config-file .clang-tidy \
  -extra-arg=-Wno-unknown-warning-option -extra-arg=-Wno-error '^(?!.*_autogen)'
