# UNTESTED: this has never been run. docs/operations.md says how it is meant to be used.

name: ngx-cos

x-common: &common
  build:
    context: ../..
    dockerfile: deploy/docker/Dockerfile
  init: true
  restart: unless-stopped
  security_opt: [no-new-privileges:true]

services:
  redis:
    <<: *common
    user: redis
    command:
      - redis-server
      - /usr/share/cos/recipes/one-node/redis-cos.conf
      - --maxmemory
      - ${REDIS_MAXMEMORY:-1gb} # a quarter of the machine's memory
    cap_drop: [ALL]
    network_mode: none
    volumes: [data:/var/lib/redis, redis-socket:/run/redis-cos]

  cosd:
    <<: *common
    depends_on: [redis]
    cap_drop: [ALL]
    read_only: true
    ulimits:
      nofile: 65536
    environment:
      COS_REDIS: unix:/run/redis-cos/redis.sock
      COS_PUBLIC_URL: ${COS_PUBLIC_URL:-http://127.0.0.1:8080}
      COS_SECRET_KEY: ${COS_SECRET_KEY:?put it in deploy/docker/.env}
      COS_ADMINS: ${COS_ADMINS:-}
    volumes: [node:/var/lib/cos, redis-socket:/run/redis-cos]

  nginx:
    <<: *common
    user: root # the master process; its workers are www-data
    command: [nginx, -g, daemon off; error_log stderr;]
    ports: [127.0.0.1:8080:8080]
    volumes: [node:/var/lib/cos]

volumes:
  data:
  node:
  redis-socket:
