# Untested. Subscribes a PostgreSQL database to the queue psp.out.replicator.warehouse:
#   MQ_PASSWORD=... DB_PASSWORD=... docker compose -f src/dist/docker/compose.yaml up
name: converge

services:
  converge:
    build:
      context: ../../..
      dockerfile: src/dist/docker/Dockerfile
    environment:
      MQ_PASSWORD: ${MQ_PASSWORD:?choose a password for RabbitMQ}
      DB_PASSWORD: ${DB_PASSWORD:?choose a password for PostgreSQL}
    volumes:
      - ./agent.xml:/opt/converge/conf/agent.xml:ro
      - ledger:/opt/converge/data
    depends_on: [rabbitmq, postgres]
    restart: unless-stopped
    stop_grace_period: 90s

  rabbitmq:
    image: rabbitmq:4.1
    # The node's data is kept under its host name.
    hostname: rabbitmq
    environment:
      RABBITMQ_DEFAULT_USER: agent
      RABBITMQ_DEFAULT_PASS: ${MQ_PASSWORD}
    ports: ["127.0.0.1:5672:5672"]
    volumes: ["queues:/var/lib/rabbitmq"]
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: agent
      POSTGRES_PASSWORD: ${DB_PASSWORD}
      POSTGRES_DB: mirror
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["mirror:/var/lib/postgresql/data"]
    restart: unless-stopped

volumes:
  ledger:
  queues:
  mirror:
