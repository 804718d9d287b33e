import { randomUUID } from 'node:crypto';
import path from 'node:path';
import type { StartRuns } from '#contracts';
import { packUpload } from '#sources';
import { startRelay } from '../../support/relay.js';
import { startVault } from '../../support/vault.js';
import { applyTrust, copyExample, edit, succeeded, type Server } from './examples.js';

export interface Login {
  role: string;
  jwt: string;
}

export type VaultShop = Awaited<ReturnType<typeof startVaultShop>>;

/** Sets up examples/vault as its README says, with a relay before Vault that sees each login. */
export async function startVaultShop(server: Server, trustCommands = [['vault', '--deployment', 'dev']]) {
  const vault = await startVault();
  const relay = await startRelay(vault.url, async ({ url }, body) => {
    if (!url?.endsWith('/login')) return;
    const login = JSON.parse(body);
    shop.logins.push(login);
    await shop.whileLoginWaits(login);
  });

  const folder = await copyExample('vault');
  const deployments = path.join(folder, 'deployments.tfdeploy.hcl');
  let version = 1;
  const shop = {
    vault,
    folder,
    secret: randomUUID(),
    logins: [] as Login[],
    whileLoginWaits: async (_login: Login) => {},
    logIn: (login: Login) => vault.call('POST auth/stackd/login', login, ''),
    storedSecret: async () => (await vault.call('GET shop-dev/data/payments')).body.data,
    /** Gives the next run something to change. */
    raiseVersion: () => edit(deployments, `payment_key_version = ${version}`, `payment_key_version = ${++version}`),
    async start(request: Partial<StartRuns> = {}, { client } = server) {
      const { id: configurationId } = await client.upload('shop', await packUpload(folder));
      return (await client.startRuns('shop', { configurationId, operation: 'apply', ...request })).runs[0]!;
    },
    async stop() {
      relay.stop();
      await vault.stop();
    },
  };

  await edit(deployments, 'http://127.0.0.1:8200', relay.url);
  await applyTrust(server, folder, vault.env, ...trustCommands);
  const { client } = server;
  await client.updateStack('shop', {}).catch(() => client.createStack({ name: 'shop' }));
  await client.createVariableSet({ name: 'shop' });
  succeeded(await server.cli(['varset', 'set', 'shop', 'payment_key'], { input: shop.secret }));
  await client.access.grant({ variableSet: 'shop' }, 'shop');
  return shop;
}
