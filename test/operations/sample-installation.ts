import path from 'node:path';
import { expect } from 'vitest';
import type { StackdClient } from '#contracts';
import { type Cluster, startCluster } from '../support/cluster.js';
import { startProcess } from '../support/process.js';
import { DrivenStack } from '../support/runs.js';
import { tools } from '../support/tools.js';

/** Opens the committed fixtures, and nothing else. */
export const TEST_KEY = Buffer.from('a key for tests and nothing else').toString('base64');

export const sampleFiles = (size: number) => ({
  'main.tfcomponent.hcl': `
    variable "greeting" { type = string }
    variable "token" {
      type      = string
      ephemeral = true
    }
    component "base" {
      source = "./app"
      inputs = { text = var.greeting, size = 1, token = var.token }
    }
    component "app" {
      source = "./app"
      inputs = { text = component.base.text, size = ${size} }
    }
    output "text" {
      type  = string
      value = component.app.text
    }`,
  'main.tfdeploy.hcl': `
    identity_token "cloud" { audience = ["test"] }
    store "varset" "shared" {
      name     = "shared"
      category = "terraform"
    }
    deployment "dev" {
      inputs = { greeting = store.varset.shared.stable.greeting, token = identity_token.cloud.jwt }
    }`,
  'app/main.tf': `
    variable "text" {}
    variable "size" {}
    variable "token" {
      default   = null
      ephemeral = true
    }
    resource "terraform_data" "item" {
      count = var.size
      input = var.text
    }
    output "text" { value = terraform_data.item[0].output }`,
});

/** A variable set, and runs that are applied, planned, discarded and awaiting approval, in this order. */
async function populate(client: StackdClient) {
  await client.createVariableSet({ name: 'shared', readers: ['sample'] });
  await client.setVariable({ set: 'shared', category: 'terraform', key: 'greeting' }, { value: 'grüezi' });
  const stack = await DrivenStack.create(client, { name: 'sample' }, sampleFiles(1));
  await stack.apply();
  await stack.upload(sampleFiles(2));
  await stack.plan();
  await client.discard(await stack.propose(), {});
  await stack.propose();
}

async function runPostgresTool(name: string, args: string[]) {
  const result = await startProcess(path.join(tools.postgresBin, name), args).result();
  expect(result).toMatchObject({ status: 0, stderr: '' });
}

/** Makes an installation, uses it, and backs it up while it runs. */
export async function writeSampleBackup(file: string) {
  const cluster = await startCluster();
  try {
    const server = await cluster.startServer({ env: { STACKD_ENCRYPTION_KEY: TEST_KEY } });
    const worker = await cluster.startWorker();
    await populate(server.client);
    await worker.stop();
    await dump(file, cluster);
  } finally {
    await cluster.stop();
  }
}

export function dump(file: string, { databaseUrl }: Cluster) {
  return runPostgresTool('pg_dump', ['--format=custom', `--file=${file}`, databaseUrl]);
}

export function restore(file: string, { databaseUrl }: Cluster, ...flags: string[]) {
  return runPostgresTool('pg_restore', [
    '--no-owner',
    '--single-transaction',
    ...flags,
    `--dbname=${databaseUrl}`,
    file,
  ]);
}
