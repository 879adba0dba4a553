FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
# The commit for `shapes --version`, where the source is no clone.
ARG SHAPES_COMMIT
# The system's OpenSSL gets Debian's security updates.
ENV OPENSSL_NO_VENDOR=1
# Of .git, only the references are copied, and git takes no folder without objects for a repository.
RUN if [ -f .git/HEAD ]; then mkdir -p .git/objects .git/refs; fi \
    && cargo build --release --locked --package shapes

FROM debian:bookworm-slim
# Debian keeps only the newest version of a package, so a pinned one would soon fail to install.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl libssl3 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin --no-log-init shapes \
    && install -d -o shapes -g shapes /data
COPY --from=build /src/target/release/shapes /usr/local/bin/shapes
USER 10001:10001
WORKDIR /data
VOLUME /data
# A published port reaches the container on another interface than loopback.
ENV SHAPES_HOST=0.0.0.0
EXPOSE 42069
# A restart mends neither a first sync nor a node that is down, so this asks /health and not /ready.
HEALTHCHECK --start-period=10s --timeout=5s \
    CMD ["sh", "-c", "curl --fail --silent --show-error --noproxy '*' http://127.0.0.1:${SHAPES_PORT:-42069}/health"]
ENTRYPOINT ["shapes"]
CMD ["index"]
