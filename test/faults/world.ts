import { setTimeout as sleep } from 'node:timers/promises';
import { gate, startCloud } from '../support/cloud.js';
import { startRelay } from '../support/relay.js';
import { startVault } from '../support/vault.js';

/** An object that exists outside any state. Its label is "stack/component/address". */
export interface WorldMark {
  label: string;
  id: string;
  /** How many marks there were when an operator deleted it. */
  deletedAt?: number;
}

export type World = Awaited<ReturnType<typeof startWorld>>;

const POLICY = /\/sys\/policies\/acl\/(([\w-]+)--(\w+)--(\d+))$/;

/** Records each creation, by a provisioner or by Vault's provider, and answers it within a second. */
export async function startWorld() {
  const marks: WorldMark[] = [];
  const next = { any: gate(), byProvider: gate() };
  function mark(made: WorldMark, ...kinds: (keyof typeof next)[]) {
    marks.push(made);
    for (const kind of kinds) {
      next[kind].open();
      next[kind] = gate();
    }
    return sleep((marks.length * 383) % 1000);
  }

  const cloud = await startCloud((made) => mark(made, 'any'));
  const vault = await startVault();
  const relay = await startRelay(vault.url, async ({ method, url = '' }, _, forward) => {
    const [, id, stack, component, index] = POLICY.exec(url) ?? [];
    const answer = await forward();
    if (id && method === 'PUT')
      await mark({ id, label: `${stack}/component.${component}/vault_policy.b[${index}]` }, 'any', 'byProvider');
    return answer;
  });

  return {
    marks,
    cloud,
    provider: `
      required_providers { vault = { source = "hashicorp/vault" } }
      provider "vault" "this" {
        config {
          address                = "${relay.url}"
          token                  = "${vault.env.VAULT_TOKEN}"
          skip_child_token       = true
          skip_get_vault_version = true
        }
      }`,
    nextMark: (kind: keyof typeof next) => next[kind].opened,
    async delete(doomed: WorldMark) {
      doomed.deletedAt = marks.length;
      if (doomed.label.includes('vault_policy')) await vault.call(`DELETE sys/policies/acl/${doomed.id}`);
    },
    async stop() {
      relay.stop();
      await vault.stop();
    },
  };
}
