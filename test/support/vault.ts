import { randomUUID } from 'node:crypto';
import { freePort, startProcess } from './process.js';
import { tools } from './tools.js';

export type Vault = Awaited<ReturnType<typeof startVault>>;

/** A real Vault in its development mode: unsealed, and in memory. */
export async function startVault() {
  const address = `127.0.0.1:${await freePort()}`;
  const url = `http://${address}`;
  const token = randomUUID();
  const flags = [`-dev-listen-address=${address}`, `-dev-root-token-id=${token}`, '-dev-no-store-token'];
  const server = startProcess(tools.vault, ['server', '-dev', ...flags]);
  await server.until(() => server.output().includes('Root Token'));

  return {
    url,
    env: { VAULT_ADDR: url, VAULT_TOKEN: token },
    /** The route is a method and a path, as in `GET sys/mounts`. As root, unless another token is given. */
    async call(route: string, json?: object, as: string = token) {
      const [method, path] = route.split(' ');
      const headers = { 'x-vault-token': as };
      const response = await fetch(`${url}/v1/${path}`, { method, headers, body: JSON.stringify(json) });
      return { status: response.status, body: JSON.parse((await response.text()) || '{}') };
    },
    stop: () => server.kill(),
  };
}
