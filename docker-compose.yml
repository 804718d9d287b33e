# No secret has a default. Make them once, and back up STACKD_ENCRYPTION_KEY: nothing stored can be read without it.
#
#   umask 077
#   for name in POSTGRES_PASSWORD VALKEY_PASSWORD STACKD_ADMIN_TOKEN STACKD_WORKER_TOKEN; do
#     echo "$name=$(openssl rand -hex 32)"
#   done >> .env
#   echo "STACKD_ENCRYPTION_KEY=$(openssl rand -base64 32)" >> .env
#   echo "STACKD_PUBLIC_URL=https://stackd.example.com" >> .env
#   docker compose up --detach --scale worker=4

name: stackd

x-stackd: &stackd
  build: .
  user: node
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']

x-shared-settings: &shared-settings
  STACKD_WORKER_TOKEN: ${STACKD_WORKER_TOKEN:?see the top of docker-compose.yml}

services:
  postgres:
    image: postgres:18
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: stackd
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see the top of docker-compose.yml}
    volumes: ['database:/var/lib/postgresql']
    networks: [database]
    healthcheck:
      # Over TCP, because the server that sets up a new database listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=stackd]
      interval: 5s
      start_period: 60s

  # It keeps nothing on disk: the server rebuilds the queue from PostgreSQL.
  valkey:
    image: valkey/valkey:9
    user: valkey
    restart: unless-stopped
    environment:
      REDISCLI_AUTH: ${VALKEY_PASSWORD:?see the top of docker-compose.yml}
    command:
      - sh
      - -c
      - |
        exec valkey-server - <<END
        requirepass "$$REDISCLI_AUTH"
        save ""
        END
    networks: [database]
    healthcheck:
      test: [CMD-SHELL, 'valkey-cli ping | grep -q PONG']
      interval: 5s

  server:
    <<: *stackd
    command: [server]
    environment:
      <<: *shared-settings
      STACKD_HOST: 0.0.0.0
      STACKD_PORT: '7420'
      STACKD_PUBLIC_URL: ${STACKD_PUBLIC_URL:?the address at which clouds reach this server}
      STACKD_DATABASE_URL: postgres://stackd:${POSTGRES_PASSWORD}@postgres:5432/stackd
      STACKD_QUEUE_URL: redis://:${VALKEY_PASSWORD}@valkey:6379
      STACKD_ENCRYPTION_KEY: ${STACKD_ENCRYPTION_KEY:?see the top of docker-compose.yml}
      STACKD_ADMIN_TOKEN: ${STACKD_ADMIN_TOKEN:?see the top of docker-compose.yml}
    # Plain HTTP, for a proxy on this host that ends TLS.
    ports: ['127.0.0.1:7420:7420']
    networks: [database, jobs]
    depends_on:
      postgres: { condition: service_healthy }
      valkey: { condition: service_healthy }
    healthcheck:
      test:
        - CMD
        - node
        - --eval
        - fetch('http://127.0.0.1:' + process.env.STACKD_PORT + '/readyz').then((reply) => process.exit(+!reply.ok))
      interval: 10s
      start_period: 60s

  # Workers run users' code, so they have no key and no route to the database or the queue.
  worker:
    <<: *stackd
    command: [worker]
    # The sandbox needs no capability, but Docker's filters forbid it to make namespaces, mounts and its own /proc.
    # docs/sandbox.md says what else the host may need, and how to do without.
    security_opt: ['no-new-privileges:true', 'seccomp=unconfined', 'apparmor=unconfined', 'systempaths=unconfined']
    # For each job's own network.
    devices: ['/dev/net/tun']
    environment:
      <<: *shared-settings
      STACKD_SERVER_URL: http://server:7420
      STACKD_DATA_DIR: /var/lib/stackd
    # Unnamed, so that each worker has its own. It holds providers, running jobs, and any state that waits for the server.
    volumes: [/var/lib/stackd]
    networks: [jobs]
    deploy: { replicas: 2 }
    # Five minutes for jobs to finish, five for interrupted engines, and one to store their states.
    stop_grace_period: 11m
    depends_on:
      server: { condition: service_healthy }
    healthcheck:
      # Its engine, its sandbox and its jobs' networks. The server has a check of its own.
      test: [CMD, env, STACKD_SERVER_URL=, stackd, doctor]
      interval: 60s

volumes:
  database:

networks:
  database: { internal: true }
  jobs:
