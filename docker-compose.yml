# Choose a password:  echo "POSTGRES_PASSWORD=$(openssl rand -hex 24)" > .env
# Start:              docker compose up --detach
# Show the admin key: docker compose exec api cat /data/admin.key
# More:               docs/operations.md, and for Spark docs/scaling.md
x-graphmill: &graphmill
  build:
    context: .
    args:
      EXTRAS: ${GRAPHMILL_EXTRAS:-}
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  volumes:
    - data:/data

x-settings: &settings
  GRAPHMILL_DATABASE_URL: postgresql://graphmill:${POSTGRES_PASSWORD:?choose one as the top of docker-compose.yml shows}@postgres/graphmill
  GRAPHMILL_LOG_FORMAT: json
  GRAPHMILL_SPARK_MASTER: spark://spark-master:7077

services:
  postgres:
    image: postgres:14
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: graphmill
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose one as the top of docker-compose.yml shows}
    healthcheck:
      # Over TCP, since the server that sets the database up listens only on a socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=graphmill]
      interval: 5s
      retries: 12
    volumes:
      - catalog:/var/lib/postgresql/data

  # The image's own health check asks /healthz.
  api:
    <<: *graphmill
    depends_on:
      postgres:
        condition: service_healthy
    ports:
      # Only this host can connect. To serve others, put a proxy with TLS in front.
      - "127.0.0.1:8000:8000"
    environment:
      <<: *settings
      GRAPHMILL_RUN_SLOTS: "0"
      # If it is not set, a key is generated at the first start.
      GRAPHMILL_ADMIN_KEY: ${GRAPHMILL_ADMIN_KEY:-}

  worker:
    <<: *graphmill
    command: [worker]
    depends_on:
      api:
        condition: service_healthy
    environment: *settings
    healthcheck:
      test: [CMD, graphmill, worker, --health]
      interval: 60s
      timeout: 30s
      start_period: 120s

  # Spark trusts whoever can reach it, so neither of these publishes a port.
  spark-master:
    <<: *graphmill
    profiles: [spark]
    hostname: spark-master
    entrypoint: [spark-class, org.apache.spark.deploy.master.Master, --host, spark-master]
    volumes: []
    healthcheck:
      disable: true

  # Executors read the data directory, at the same path and as the same user as the worker.
  spark-worker:
    <<: *graphmill
    profiles: [spark]
    depends_on: [spark-master]
    entrypoint: [spark-class, org.apache.spark.deploy.worker.Worker, --work-dir, /tmp/spark]
    command: ["spark://spark-master:7077"]
    healthcheck:
      disable: true

volumes:
  catalog:
  data:
