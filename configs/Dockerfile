# From the root of a checkout:
#   docker build --file configs/Dockerfile --tag zkrig .
#   docker run --rm --gpus all zkrig demo
FROM nvidia/cuda:12.9.1-devel-ubuntu24.04 AS build
WORKDIR /src
COPY . .
RUN scripts/package --output /packages deb

# The kernels are built in, and the container toolkit lends the driver, so nothing of CUDA is needed here.
# The package carries wasmtime.
FROM ubuntu:24.04
# hadolint ignore=DL3008
RUN --mount=from=build,source=/packages,target=/packages \
    apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ca-certificates /packages/*.deb \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --home-dir /var/lib/zkrig zkrig

# "utility" brings NVML, for temperatures and power.
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
# For halo2's scratch file: on disk, and writable even if the container is read-only.
VOLUME /var/tmp
USER 10001:10001
WORKDIR /var/lib/zkrig
# A pool's stratum and HTTP ports, and a worker's status API.
EXPOSE 3333 8080 4067
ENTRYPOINT ["zkrig"]
CMD ["--help"]
