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
        driver: [pocl, rusticl, oclgrind]
        shard: [1, 2]
    steps:
      - run: apt-get update && apt-get install -y git ca-certificates zstd mesa-opencl-icd oclgrind
      - uses: actions/checkout@v4
      - uses: actions/cache/restore@v4
        with:
          path: out/corpus
          key: corpus-${{ matrix.driver }}-${{ github.run_id }}
          restore-keys: corpus-${{ matrix.driver }}-
      - name: Search
        env:
          DRIVER: ${{ matrix.driver == 'oclgrind' && '/usr/lib/oclgrind/liboclgrind-rt-icd.so' || matrix.driver }}
          SEED: ${{ github.run_number }}${{ matrix.shard }}
        # A folder with only a corpus in it is not yet a campaign's. New findings, status 1, fail the job that joins.
        run: |
          if [ -d out/corpus ]; then mv out/corpus cached; fi
          ./run fuzz --driver "$DRIVER" --programs 1 --out out || [ $? = 1 ]
          if [ -d cached ]; then cp -a cached/. out/corpus; fi
          ./run fuzz --driver "$DRIVER" --seed "$SEED" --time 3600 --out out || [ $? = 1 ]
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.driver }}-${{ matrix.shard }}
          path: out
  join:
    needs: fuzz
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        driver: [pocl, rusticl, oclgrind]
    steps:
      - run: apt-get update && apt-get install -y git ca-certificates zstd
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-${{ matrix.driver }}-*
          path: shards
      - run: ./run merge shards/* --out out
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: out/corpus
          key: corpus-${{ matrix.driver }}-${{ github.run_id }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report-${{ matrix.driver }}
          path: out
