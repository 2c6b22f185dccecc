#!/bin/bash -eu
# Builds the fuzz targets by the OSS-Fuzz convention: CXX, CXXFLAGS and LIB_FUZZING_ENGINE in, $OUT out.
# A driver's project puts its own instrumented ICD library in $OUT/vendors, in place of the fault driver.
build=${WORK:-/tmp}/cllife-build
# shellcheck source=/dev/null
. .ci/toolchain
# Debian's libraries use libstdc++.
cmake -S . -B "$build" -G Ninja -DCMAKE_CXX_FLAGS="${CXXFLAGS/-stdlib=libc++/}" \
  -DCMAKE_BUILD_RPATH="$(dirname "$(readlink -f "$(g++ -print-file-name=libstdc++.so.6)")")" -DCLLIFE_FUZZING_ENGINE="$LIB_FUZZING_ENGINE"
cmake --build "$build" --target cllife-fuzzer cllife-fuzz-readers cllife_fault_driver

mkdir -p "$OUT/vendors" "$OUT/lib"
cp "$build/lib/cllife/libcllife_fault_driver.so" "$OUT/vendors"
for target in cllife-fuzzer cllife-fuzz-readers; do
  cp "$build/lib/cllife/$target" "$OUT"
  # The machine that runs a target has none of its libraries.
  ldd "$OUT/$target" | awk '/=> \// && !/lib(c|m|pthread|dl|rt|resolv)\.so/ {print $3}' | xargs cp -t "$OUT/lib"
  patchelf --force-rpath --set-rpath '$ORIGIN/lib' "$OUT/$target"
  zip -qj "$OUT/${target}_seed_corpus.zip" corpus/litmus/rules/*.life
  printf '[libfuzzer]\nmax_len = 16384\nlen_control = 0\ndetect_leaks = 0\n' >"$OUT/$target.options"
done
