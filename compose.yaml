# Two workers on PostgreSQL, behind your own HTTPS proxy. docs/operations.md has the steps.
services:
  shop:
    build: .
    command: ["serve", "--host", "0.0.0.0", "--workers", "2"]
    env_file: .env
    environment:
      SHOPKEEPER_DATABASE_URL: postgresql://shop@db/shop
      # Apart from the URL, so that it may hold any character.
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
      PORT: 10999
      # The port is published on loopback only, so every request comes through your proxy,
      # which Docker's own network then forwards.
      FORWARDED_ALLOW_IPS: 172.16.0.0/12,192.168.0.0/16
    ports: ["127.0.0.1:10999:10999"]
    volumes:
      - type: bind
        source: ./shop.toml
        target: /data/shop.toml
        read_only: true
      - ./policies:/data/policies:ro
    depends_on:
      db:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 45s

  db:
    image: postgres:17
    environment:
      POSTGRES_USER: shop
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "shop"]
      interval: 5s
    restart: unless-stopped

volumes:
  database:
