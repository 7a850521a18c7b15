# From the repository's root: docker build -f deploy/Dockerfile -t liaison .

FROM rust:1.95-slim-trixie AS build
# The Tiltfile sets "dev", which compiles incrementally.
ARG PROFILE=dist
WORKDIR /src
COPY . .
# The caches outlive the step but are no part of the image, so the binary is copied out.
RUN --mount=type=cache,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,target=/src/target,sharing=locked \
    cargo build --locked --profile "$PROFILE" --bin liaison \
    && install -D --strip "target/$(echo "$PROFILE" | sed 's/^dev$/debug/')/liaison" /out/liaison \
    && mkdir /out/data

# The C library and CA certificates, with no shell.
FROM gcr.io/distroless/cc-debian13:nonroot
COPY LICENSE /usr/share/doc/liaison/LICENSE
COPY --from=build --chown=65532:65532 /out/data /data
COPY --from=build /out/liaison /usr/local/bin/liaison
# A number, since Kubernetes cannot tell whether a name is root.
USER 65532:65532
ENV LIAISON_LISTEN=0.0.0.0:8080
ENV LIAISON_DATA_DIR=/data
# With this set, SSL_CERT_DIR adds to the public authorities and does not replace them.
ENV SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt
EXPOSE 8080
ENTRYPOINT ["liaison"]
CMD ["serve"]
