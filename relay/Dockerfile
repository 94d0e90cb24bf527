# From the repository's root, whose lock file pins the versions:
#   docker build -f relay/Dockerfile -t vybespk-relay .
FROM python:3.13-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY pyproject.toml uv.lock README.md ./
COPY relay relay
RUN UV_PROJECT_ENVIRONMENT=/opt/relay uv sync --frozen --package vybespk-relay --no-default-groups --no-editable

FROM python:3.13-slim
COPY --from=build /opt/relay /opt/relay
RUN useradd --system --create-home --home-dir /data relay
USER relay
WORKDIR /data
VOLUME /data
ENV VYBESPK_RELAY_HOST=0.0.0.0
EXPOSE 8787
ENTRYPOINT ["/opt/relay/bin/vybespk-relay"]
