FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/datta && /opt/datta/bin/pip install --no-cache-dir --constraint constraints.txt '.[browser]'
# Backups need the programs of Postgres 18, which Debian does not have.
RUN /opt/datta/bin/python -m datta.embedded.download /opt/datta/servers

FROM python:3.11-slim-bookworm
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tesseract-ocr tesseract-ocr-por catdoc chromium fonts-liberation \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/datta datta \
    && install --directory --owner datta --mode 700 /backups
COPY --from=build /opt/datta /opt/datta
ENV PATH=/opt/datta/bin:$PATH DATTA_HOME=/var/lib/datta DATTA_SERVERS_DIR=/opt/datta/servers PYTHONUNBUFFERED=1
USER datta
WORKDIR /var/lib/datta
EXPOSE 8000
CMD ["datta", "web", "--bind", "0.0.0.0:8000"]
