# feedd with its three servers, on one host. It takes its secrets from the environment or from .env:
#
#   printf '%s\n' {PASSWORD,FEEDD_KEY,JWT_SECRET} | while read -r name; do
#       echo "$name=$(openssl rand -hex 32)"; done >.env
#   docker compose up --detach
name: feedd

x-feedd: &feedd
  image: feedd:0.1.0 # from tools/package
  pull_policy: never
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    FEEDD_AUTH_SERVER_KEYS: ${FEEDD_KEY:?}
    FEEDD_AUTH_JWT_SECRETS: ${JWT_SECRET:?}
    FEEDD_SERVERS_PG0: host=postgres dbname=feedd user=feedd password=${PASSWORD:?}
    FEEDD_REDIS_ADDRESS: valkey:6379
    FEEDD_REDIS_PASSWORD: ${PASSWORD:?}
    FEEDD_NATS_URL: nats://feedd:${PASSWORD:?}@nats:4222

services:
  migrate:
    <<: *feedd
    command: [feedctl, migrate]
    depends_on:
      postgres: {condition: service_healthy}

  api:
    <<: *feedd
    command: [feedd, api]
    restart: unless-stopped
    stop_grace_period: 30s
    ports: ["127.0.0.1:8080:8080"]
    depends_on:
      migrate: {condition: service_completed_successfully}

  worker:
    <<: *feedd
    command: [feedd, worker]
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on:
      migrate: {condition: service_completed_successfully}

  postgres:
    image: postgres:18
    command: [postgres, -c, wal_level=logical]
    restart: unless-stopped
    environment:
      POSTGRES_USER: feedd
      POSTGRES_PASSWORD: ${PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, feedd]
      interval: 2s
      retries: 60

  valkey:
    image: valkey/valkey:9
    command: [valkey-server, --requirepass, "${PASSWORD:?}", --save, "",
              --maxmemory, 1gb, --maxmemory-policy, allkeys-lru]
    restart: unless-stopped

  nats:
    image: nats:2.9
    command: [--jetstream, --user, feedd, --pass, "${PASSWORD:?}"]
    restart: unless-stopped

volumes:
  postgres:
