# From the repository's root: docker build -f docker/Dockerfile -t conceptset .
FROM python:3.11-slim AS build
COPY . /src
RUN python -m venv /opt/conceptset && /opt/conceptset/bin/pip install --no-cache-dir /src

FROM python:3.11-slim
# LightGBM needs the OpenMP runtime.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /data conceptset
COPY --from=build /opt/conceptset /opt/conceptset
COPY --chmod=755 docker/conceptset-first-start docker/conceptset-nightly /opt/conceptset/bin/

# The encoder and compiled kernels are cached under the home folder, so the rest can be read-only.
ENV PATH=/opt/conceptset/bin:$PATH \
    HOME=/data \
    CONCEPTSET_STORE=/data/site/store \
    CONCEPTSET_LOG_FORMAT=json
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=10s --start-period=120s \
    CMD ["python", "-c", "import http.client as h, sys; c = h.HTTPConnection('127.0.0.1', 8000, timeout=5); c.request('GET', '/health'); sys.exit(c.getresponse().status != 200)"]
CMD ["conceptset", "serve", "--host", "0.0.0.0", "--port", "8000"]
