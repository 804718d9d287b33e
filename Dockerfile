# Debian with Node.js and npm.
ARG BASE_IMAGE=node:22-bookworm-slim
# The engine is copied from an image: by default the stage below, or one such as hashicorp/terraform with /bin/terraform.
ARG ENGINE_IMAGE=opentofu
ARG OPA_IMAGE=openpolicyagent/opa:1.17.0-static

FROM ${BASE_IMAGE} AS build
WORKDIR /opt/stackd
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --omit=optional --ignore-scripts --no-audit --no-fund

# The release that `stackd dev` would download, checked against the same SHA-256.
FROM build AS opentofu
RUN node --input-type=module --eval "\
  import { ensureOpenTofu } from './dist/apps/cli/src/daemon/dev/opentofu.js'; \
  await ensureOpenTofu('/opt/engines', console.log);" \
  && install --mode=755 /opt/engines/opentofu-*/tofu /usr/local/bin/tofu

FROM ${ENGINE_IMAGE} AS engine
FROM ${OPA_IMAGE} AS opa

FROM ${BASE_IMAGE}
# bubblewrap is the jobs' sandbox, and passt and iproute2 make their networks. git and ssh fetch module sources.
# tini reaps the processes that are left behind.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git iproute2 openssh-client passt tini \
  && rm -rf /var/lib/apt/lists/* \
  && (id node || useradd --uid 1000 --create-home node) \
  && install --directory --owner=node --group=node --mode=700 /var/lib/stackd \
  && ln -s /opt/stackd/dist/apps/cli/src/main.js /usr/local/bin/stackd
ARG ENGINE_PATH=/usr/local/bin/tofu
COPY --from=engine ${ENGINE_PATH} /usr/local/bin/
COPY --from=opa /opa /usr/local/bin/
COPY --from=build /opt/stackd/package.json /opt/stackd/package.json
COPY --from=build /opt/stackd/node_modules /opt/stackd/node_modules
COPY --from=build /opt/stackd/prisma/migrations /opt/stackd/prisma/migrations
COPY --from=build /opt/stackd/dist /opt/stackd/dist
USER node
EXPOSE 7420
ENTRYPOINT ["tini", "--", "stackd"]
CMD ["--help"]
