# Needs DATTA_SECRET_KEY and POSTGRES_PASSWORD in .env, where any other setting may go too: see docs/install.md.
#   docker compose up --detach --scale fetch=3 --scale ingest=2
#   docker compose logs migrate    # the first admin password
name: datta

x-datta: &datta
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 60s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  environment:
    DATTA_SECRET_KEY: ${DATTA_SECRET_KEY:?defina DATTA_SECRET_KEY no arquivo .env}
    DATABASE_URL: postgresql://datta:${POSTGRES_PASSWORD:?defina POSTGRES_PASSWORD no arquivo .env}@postgres/datta
    REDIS_URL: redis://redis:6379/0
  depends_on:
    migrate:
      condition: service_completed_successfully

x-celery: &celery
  <<: *datta
  healthcheck:
    test: [CMD-SHELL, "find /tmp/alive -mmin -1 | grep -q ."]
    interval: 20s
    start_period: 30s

services:
  postgres:
    image: postgres:18
    user: postgres
    restart: unless-stopped
    command: [postgres, -c, max_connections=200, -c, jit=off]
    shm_size: 256mb
    environment:
      POSTGRES_USER: datta
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?defina POSTGRES_PASSWORD no arquivo .env}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP: the image's first-run server, about to be stopped, answers on the socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, datta]
      interval: 5s
      start_period: 60s

  redis:
    image: redis:8
    user: redis
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  migrate:
    <<: *datta
    command: [datta, prepare]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_healthy

  web:
    <<: *datta
    command: [datta, web, --bind, "0.0.0.0:8000", --processes, "2"]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/healthz')"]
      interval: 20s
      start_period: 60s

  beat:
    <<: *celery
    command: [datta, beat, --alive-file, /tmp/alive]

  control:
    <<: *celery
    command: [datta, worker, control, --alive-file, /tmp/alive]

  fetch:
    <<: *celery
    command: [datta, worker, fetch, --concurrency, "2", --alive-file, /tmp/alive]

  ingest:
    <<: *celery
    command: [datta, worker, ingest, --concurrency, "2", --alive-file, /tmp/alive]

  watchdog:
    <<: *datta
    command: [datta, watchdog]
    volumes:
      - watchdog:/var/lib/datta # remembers whom to tell while the database is down

  backup:
    <<: *datta
    # One a day, and the last seven are kept. The oldest goes only once a new one is whole.
    command:
      - sh
      - -c
      - |
        while :; do
          today=/backups/daily-$$(date +%F).zip
          find /backups/ -maxdepth 1 -name '.datta-backup-*' -mtime +0 -exec rm -r {} +  # left by a stop
          [ -e $$today ] || { datta backup $$today && ls -r /backups/daily-*.zip | tail -n +8 | xargs rm -f; }
          sleep 3600
        done
    volumes:
      - backups:/backups
    healthcheck:
      test: [CMD-SHELL, "find /backups/daily-*.zip -mmin -1560 | grep -q ."]
      interval: 60s
      start_period: 30m

volumes:
  backups:
  postgres:
  watchdog:
