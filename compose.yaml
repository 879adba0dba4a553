# An index on PostgreSQL, at http://127.0.0.1:42069. See docs/deploying.md.
name: shapes

services:
  index:
    build:
      context: .
      args:
        SHAPES_COMMIT:
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      ETH_RPC_URL: ${ETH_RPC_URL:?set ETH_RPC_URL to the URL of a node}
      DATABASE_URL: postgres://shapes@postgres/shapes?sslmode=disable
      # The password is no part of the URL, so it may have any character.
      PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to a new password}
      # Each of these is passed on from the shell or from .env, if it is set there.
      SHAPES_ADDRESS:
      SHAPES_ARCHIVE:
      SHAPES_AUCTION_HOUSE:
      SHAPES_BEARER_TOKEN:
      SHAPES_CHAIN_NAME:
      SHAPES_CLIENT_IP_HEADER:
      SHAPES_CROSS_CHECK:
      SHAPES_FROM_BLOCK:
      SHAPES_LOG_FORMAT:
      SHAPES_LOG_LEVEL:
      SHAPES_MAX_CALLS_PER_DAY:
      SHAPES_MAX_HEAD_AGE:
      SHAPES_PACKS:
      SHAPES_POLL_INTERVAL:
      SHAPES_RATE_LIMIT:
      SHAPES_SPARE_RPC_URL:
    ports:
      - ${SHAPES_HOST:-127.0.0.1}:${SHAPES_PORT:-42069}:42069
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging: &rotated
      driver: local

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: shapes
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD to a new password}
    volumes:
      - postgres:/var/lib/postgresql/data
    # Parallel queries need more than Docker's 64 MB.
    shm_size: 256mb
    healthcheck:
      # The server that sets up a new database listens only on a socket, and then stops.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=shapes]
      interval: 5s
      start_period: 1m
    logging: *rotated

volumes:
  postgres:
