# docker compose -f docker/compose.yaml up --build
#
# It comes up on the demo data. For your own CDM, put CONCEPTSET_CDM and the other refresh
# settings in docker/site.env, which only the services that refresh can read.
name: conceptset

x-conceptset: &conceptset
  build:
    context: ..
    dockerfile: docker/Dockerfile
  environment:
    CONCEPTSET_DATABASE: postgresql://conceptset@/conceptset?host=/var/run/postgresql
  volumes:
    - data:/data
    - socket:/var/run/postgresql
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-job: &job
  <<: *conceptset
  env_file:
    - path: site.env
      required: false
  healthcheck:
    disable: true

services:
  # Saved work. It has no network, only a socket shared with the others, and so no password.
  postgres:
    image: postgres:17
    network_mode: none
    environment:
      POSTGRES_USER: conceptset
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes:
      - saved:/var/lib/postgresql/data
      - socket:/var/run/postgresql
    healthcheck:
      # By TCP, on which the server that initialises the database does not listen.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, conceptset]
      interval: 5s
      retries: 24
    restart: unless-stopped

  first-start:
    <<: *job
    command: [conceptset-first-start]
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: *conceptset
    ports: ["127.0.0.1:8000:8000"]
    depends_on: &started
      first-start:
        condition: service_completed_successfully
    stop_grace_period: 40s
    restart: unless-stopped

  refresh:
    <<: *job
    command: [conceptset-nightly]
    depends_on: *started
    restart: unless-stopped

volumes:
  data:
  saved:
  socket:
