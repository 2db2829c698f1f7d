FROM python:3.10-slim-bookworm AS build

RUN python -m venv /opt/graphmill
WORKDIR /source
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY migrations migrations
COPY app app
ENV PIP_CONSTRAINT=requirements.lock PIP_BUILD_CONSTRAINT=requirements.lock
ARG EXTRAS=""
RUN /opt/graphmill/bin/pip install --no-cache-dir ".$EXTRAS"


FROM python:3.10-slim-bookworm

# With --build-arg EXTRAS=[spark] the image also serves as a Spark master or worker. Spark 3.3 needs
# Java 17, which later Debian releases lack.
ARG EXTRAS=""
RUN case "$EXTRAS" in *spark*) apt-get update \
    && apt-get install -y --no-install-recommends openjdk-17-jre-headless procps \
    && rm -rf /var/lib/apt/lists/*;; esac
RUN useradd --system --create-home --uid 10001 graphmill \
    && install -d -o graphmill -m 700 /data \
    && install -d -o graphmill /var/cache/graphmill
COPY --from=build /opt/graphmill /opt/graphmill
# The kernel cache stays writable, since a processor unlike the builder's compiles its own once.
ENV PATH=/opt/graphmill/bin:$PATH \
    GRAPHMILL_DATA_DIR=/data \
    GRAPHMILL_PORT=8000 \
    NUMBA_CACHE_DIR=/var/cache/graphmill
USER 10001
WORKDIR /home/graphmill
RUN python -c "from graphmill.kernel_cache import compile_all; compile_all()"

VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=120s CMD \
    python -c "import httpx; httpx.get('http://127.0.0.1:$GRAPHMILL_PORT/healthz', trust_env=False).raise_for_status()"
ENTRYPOINT ["graphmill"]
CMD ["serve", "--host", "0.0.0.0"]
