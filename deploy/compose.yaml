# deploy/make-secrets && docker compose --file deploy/compose.yaml up --detach --build
name: ianagents

x-service: &service
  image: ianagents:local
  pull_policy: never
  restart: unless-stopped
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]
  volumes: ["cache:/cache"]
  # Longer than a write can wait for its answer.
  stop_grace_period: 45s
  depends_on:
    postgres: { condition: service_healthy }
    kafka: { condition: service_healthy }
  # Any other IANAGENTS_* setting goes in this file.
  env_file:
    - { path: settings.env, required: false }
  environment:
    IANAGENTS_DATABASE_URL: postgresql://ianagents:${POSTGRES_PASSWORD:?run deploy/make-secrets}@postgres:5432/ianagents
    IANAGENTS_KAFKA_SERVERS: kafka:9092
    IANAGENTS_REDIS_URL: redis://:${REDIS_PASSWORD:?run deploy/make-secrets}@redis:6379
    IANAGENTS_QDRANT_URL: http://qdrant:6333
    IANAGENTS_QDRANT_API_KEY: ${QDRANT_API_KEY:?run deploy/make-secrets}
    IANAGENTS_MASTER_KEY: ${IANAGENTS_MASTER_KEY:?run deploy/make-secrets}
    IANAGENTS_OWNER_KEY: ${IANAGENTS_OWNER_KEY:?run deploy/make-secrets}
    IANAGENTS_PUBLIC_URL: ${IANAGENTS_PUBLIC_URL:-http://127.0.0.1:8470}
    # Only the proxy publishes a port, and it overwrites the header that this trusts.
    IANAGENTS_TRUSTED_PROXIES: 0.0.0.0/0
    IANAGENTS_METRICS_PORT: "9470"
    IANAGENTS_LOG_FORMAT: json

services:
  proxy:
    image: caddy:2.11
    restart: unless-stopped
    ports: ["${LISTEN:-127.0.0.1:8470}:8470"]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro"]
    depends_on: [ingest-api, mcp-gateway]

  ingest-api:
    <<: *service
    command: [run, ingest-api]
    # The other five use the image that this one builds.
    build: { context: .., dockerfile: deploy/Dockerfile }
  mcp-gateway:
    <<: *service
    command: [run, mcp-gateway]
  chain-writer:
    <<: *service
    command: [run, chain-writer]
  embedder:
    <<: *service
    command: [run, embedder]
  graph-worker:
    <<: *service
    command: [run, graph-worker]
  webhooks:
    <<: *service
    command: [run, webhooks]

  postgres:
    image: postgres:18
    restart: unless-stopped
    command: [postgres, -c, max_connections=200, -c, log_min_error_statement=panic]
    environment:
      POSTGRES_USER: ianagents
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=ianagents]
      interval: 2s
      retries: 60

  kafka:
    image: apache/kafka:4.3.1
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: "0"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:9092"]
      interval: 15s
      start_period: 60s

  redis:
    image: redis:8
    restart: unless-stopped
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD}"]

  qdrant:
    image: qdrant/qdrant:v1.21.0
    restart: unless-stopped
    environment:
      QDRANT__SERVICE__API_KEY: ${QDRANT_API_KEY}
      QDRANT__TELEMETRY_DISABLED: "true"
    volumes: ["qdrant:/qdrant/storage"]

volumes:
  cache:
  kafka:
  postgres:
  qdrant:
