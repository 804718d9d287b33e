FROM node:22-bookworm-slim AS build
WORKDIR /opt/stackd
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts
# The release that `stackd dev` would download, checked against the same SHA-256.
RUN node --input-type=module --eval "\
  import { ensureOpenTofu } from './dist/apps/cli/src/daemon/dev/opentofu.js'; \
  await ensureOpenTofu('/opt/engines', console.log);" \
  && install --mode=755 /opt/engines/opentofu-*/tofu /usr/local/bin/tofu

FROM node:22-bookworm-slim
# bubblewrap is the jobs' sandbox, and passt and iproute2 make their networks. git and ssh fetch module sources.
# tini reaps the processes that are left behind.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git iproute2 openssh-client passt tini \
  && rm -rf /var/lib/apt/lists/* \
  && install --directory --owner=node --group=node --mode=700 /var/lib/stackd \
  && ln -s /opt/stackd/dist/apps/cli/src/main.js /usr/local/bin/stackd
COPY --from=build /usr/local/bin/tofu /usr/local/bin/tofu
COPY --from=openpolicyagent/opa:1.17.0-static /opa /usr/local/bin/opa
COPY --from=build /opt/stackd/package.json /opt/stackd/package.json
COPY --from=build /opt/stackd/node_modules /opt/stackd/node_modules
COPY --from=build /opt/stackd/prisma/migrations /opt/stackd/prisma/migrations
COPY --from=build /opt/stackd/dist /opt/stackd/dist
USER node
EXPOSE 7420
ENTRYPOINT ["tini", "--", "stackd"]
CMD ["--help"]
