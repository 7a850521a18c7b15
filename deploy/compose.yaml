# Each service in a container of its own, with the stores: docker compose -f deploy/compose.yaml up --build
# It needs two secrets in .env first. See docs/deploy.md.
name: liaison

x-liaison: &liaison
  image: liaison
  pull_policy: never
  restart: unless-stopped
  # Up to 120 s for tool calls under way, and 20 s to hand turns over and exit.
  stop_grace_period: 140s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes: ["./liaison.toml:/etc/liaison/liaison.toml:ro"]
  # Your own variables, such as LIAISON_MODEL_API_KEY.
  env_file: [{ path: .env, required: false }]
  environment: &environment
    LIAISON_CONFIG: /etc/liaison/liaison.toml
    LIAISON_OTLP_URL: http://collector:4318
    LIAISON_PUBLIC_URL: ${LIAISON_PUBLIC_URL:-http://localhost:8080}
    LIAISON_GRPC_LISTEN: 0.0.0.0:50051
    LIAISON_PEER: "identity=http://identity:50051,artifact=http://artifact:50051,files=http://files:50051,\
      ask=http://ask:50051,conversation=http://conversation:50051,streaming=http://streaming:50051"
    # Every service gets all of .env, so its secrets are blanked here, and given below to those that need them.
    POSTGRES_PASSWORD: ""
    S3_SECRET: ""
    LIAISON_GATEWAY_SECRET: ""
    LIAISON_WORKER_SECRET: ""

x-gateway-secret: &gateway-secret
  LIAISON_GATEWAY_SECRET: ${LIAISON_GATEWAY_SECRET:?set it in deploy/.env, as docs/deploy.md shows}

x-worker-secret: &worker-secret
  LIAISON_WORKER_SECRET: ${LIAISON_WORKER_SECRET:?set it in deploy/.env, as docs/deploy.md shows}

# The services that own tables. Only they reach PostgreSQL and Redis.
x-stateful: &stateful
  <<: *liaison
  networks: [default, stores]
  environment: &stateful-environment
    <<: [*gateway-secret, *environment]
    LIAISON_DATABASE_URL: postgres://liaison:${POSTGRES_PASSWORD:-liaison}@postgres:5432/liaison
    LIAISON_DATABASE_CONNECTIONS: 8
    LIAISON_REDIS_URL: redis://redis:6379
  depends_on:
    migrate: { condition: service_completed_successfully }
    redis: { condition: service_started }

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: liaison
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:-liaison-secret}

services:
  migrate:
    <<: *stateful
    build: { context: .., dockerfile: deploy/Dockerfile }
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  gateway:
    <<: *liaison
    command: [serve, --only, gateway]
    environment:
      <<: [*gateway-secret, *environment]
    ports: ["127.0.0.1:8080:8080"]
    depends_on:
      identity: { condition: service_started }
  identity:
    <<: *stateful
    command: [serve, --only, identity]
  artifact:
    <<: *stateful
    command: [serve, --only, artifact]
  files:
    <<: *stateful
    command: [serve, --only, files]
    environment:
      <<: [*stateful-environment, *s3-keys]
      LIAISON_STORAGE_URL: s3://liaison
      # Signed URLs name this host, so it must work for clients too. To a browser, *.localhost is its own machine.
      AWS_ENDPOINT: ${S3_URL:-http://s3.localhost:8333}
      AWS_ALLOW_HTTP: "true"
  ask:
    <<: *stateful
    command: [serve, --only, ask]
  conversation:
    <<: *stateful
    command: [serve, --only, conversation]
    environment:
      <<: [*worker-secret, *stateful-environment]
  streaming:
    <<: *stateful
    command: [serve, --only, streaming]
  assistant:
    <<: *liaison
    command: [serve, --only, assistant]
    environment:
      <<: [*worker-secret, *environment]
    # Compose stops a service before those that it depends on, so these are there to record its last results.
    depends_on:
      migrate: { condition: service_completed_successfully }
      conversation: { condition: service_started }
      artifact: { condition: service_started }

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    networks: [stores]
    environment:
      POSTGRES_USER: liaison
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-liaison}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that sets up a new database listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=liaison]
      interval: 2s
      retries: 60

  redis:
    image: redis:8-alpine
    restart: unless-stopped
    command: [redis-server, --save, ""]
    networks: [stores]

  # The first upload makes the bucket.
  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -master.volumeSizeLimitMB=256
      - -master.volumePreallocate=false
      - -volume.port=9340
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    environment: *s3-keys
    volumes: ["s3:/data"]
    ports: ["127.0.0.1:8333:8333"]
    networks:
      default: { aliases: [s3.localhost] }

  collector:
    image: otel/opentelemetry-collector:0.160.0
    restart: unless-stopped
    volumes: ["./collector.yaml:/etc/otelcol/config.yaml:ro"]

networks:
  stores:

volumes:
  postgres:
  s3:
