FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
RUN apt-get update && apt-get install -y --no-install-recommends cmake ninja-build pkg-config patchelf zip \
    libabsl-dev libcli11-dev libdw-dev libfmt-dev libsimdjson-dev libtomlplusplus-dev libxxhash-dev libz3-dev nlohmann-json3-dev \
    ocl-icd-opencl-dev opencl-c-headers libgtest-dev libgmock-dev librapidcheck-dev libclblast-dev
COPY . $SRC/cllife
COPY .clusterfuzzlite/build.sh $SRC/
WORKDIR $SRC/cllife
