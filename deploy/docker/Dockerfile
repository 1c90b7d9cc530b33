# UNTESTED: this has never been built. It installs the same packages as docs/operations.md does.
# From the top of the checkout: docker build -f deploy/docker/Dockerfile -t ngx-cos .

FROM debian:13 AS build
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates make
WORKDIR /src
COPY . .
RUN DEB_BUILD_OPTIONS=noautodbgsym make deb

FROM debian:13-slim
RUN --mount=from=build,source=/src/build/deb,target=/packages \
    apt-get update && \
    apt-get install -y --no-install-recommends \
        systemd-standalone-sysusers nginx redis-server /packages/*.deb && \
    rm -rf /var/lib/apt/lists/*

# A new volume takes its owner and mode from these folders.
RUN usermod -aG cos www-data && usermod -aG redis cos && \
    install -d -o cos -g cos -m 750 /var/lib/cos && \
    install -d -o redis -g redis -m 750 /run/redis-cos && \
    rm /etc/nginx/sites-enabled/default && \
    ln -sf /dev/stdout /var/log/nginx/access.log
COPY deploy/docker/nginx.conf /etc/nginx/conf.d/cos.conf

ENV COS_DATA=/var/lib/cos COS_BLUEPRINTS=/usr/share/cos/blueprints
USER cos
CMD ["cosd"]
