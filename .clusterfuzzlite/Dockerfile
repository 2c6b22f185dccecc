FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
RUN apt-get update && apt-get install -y --no-install-recommends ninja-build pkg-config patchelf zip \
    libabsl-dev libcli11-dev libdw-dev libfmt-dev libsimdjson-dev libtomlplusplus-dev libxxhash-dev libz3-dev nlohmann-json3-dev \
    ocl-icd-opencl-dev opencl-c-headers libgtest-dev libgmock-dev librapidcheck-dev libclblast-dev
# The image's clang compiles against GCC 16's library. .ci/toolchain gets that, and CMake 4.4.
COPY --from=mambaorg/micromamba:2 /bin/micromamba /usr/local/bin/
COPY .ci/toolchain /tmp/
ENV XDG_CACHE_HOME=/opt
RUN bash /tmp/toolchain
COPY . $SRC/cllife
COPY .clusterfuzzlite/build.sh $SRC/
WORKDIR $SRC/cllife
