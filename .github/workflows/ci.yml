name: Tests
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    name: Unit, property and litmus tests, lint and sanitizers
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y git ca-certificates
      - uses: actions/checkout@v7
      # With it, ./run gets GCC 16 and CMake 4.4.
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE" && .ci/run
      - run: PRESET=tsan ./run test
