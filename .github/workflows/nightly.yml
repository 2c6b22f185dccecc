name: Nightly fuzzing
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  fuzz:
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        driver: [pocl, rusticl, /usr/lib/oclgrind/liboclgrind-rt-icd.so]
    steps:
      - run: apt-get update && apt-get install -y git ca-certificates zstd mesa-opencl-icd oclgrind
      - uses: actions/checkout@v7
      # With it, ./run gets GCC 16 and CMake 4.4.
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      # The folder is saved by a step of its own, since actions/cache saves nothing from a job that fails.
      - uses: actions/cache/restore@v6
        with:
          path: out
          key: campaign-${{ matrix.driver }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: campaign-${{ matrix.driver }}-
      - run: ./run fuzz --driver ${{ matrix.driver }} --time 3600 --out out
      - if: ${{ !cancelled() }}
        run: cat out/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v6
        with:
          path: out
          key: campaign-${{ matrix.driver }}-${{ github.run_id }}-${{ github.run_attempt }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report-${{ strategy.job-index }}
          path: |
            out
            !out/corpus
