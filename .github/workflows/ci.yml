name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    container: gcc:16
    timeout-minutes: 45
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends pipx
      - run: PIPX_BIN_DIR=/usr/local/bin pipx install 'cmake>=4.4'
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
