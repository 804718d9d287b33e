import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { afterAll, beforeAll } from 'vitest';
import { type Cluster, type ClusterServer, startCluster } from '../support/cluster.js';
import { temporaryDirectory } from '../support/stack-files.js';
import { tools } from '../support/tools.js';

export const LEASE_SECONDS = 5;

export interface Installation {
  cluster: Cluster;
  server: ClusterServer;
}

/** A cluster with one server and short leases. */
export async function startInstallation(env: NodeJS.ProcessEnv = {}): Promise<Installation> {
  const cluster = await startCluster({ env: { STACKD_LEASE_SECONDS: String(LEASE_SECONDS), ...env } });
  return { cluster, server: await cluster.startServer() };
}

/** One for a whole file, whose tests keep apart by giving each stack a pool of its own. */
export function useInstallation(env?: NodeJS.ProcessEnv) {
  const installation = {} as Installation;
  beforeAll(async () => void Object.assign(installation, await startInstallation(env)));
  afterAll(() => installation.cluster.stop());
  return installation;
}

export const inOwnPool = (name: string) => ({ name, pool: name });

export const summariesOf = ({ diagnostics }: { diagnostics: { summary: string }[] }) =>
  diagnostics.map(({ summary }) => summary);

export function logLines(output: string): any[] {
  return output
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

/** The options of a worker whose engine is a shell script, which may run the real one. */
export async function withEngineScript(script: string, real = tools.terraform) {
  const file = path.join(temporaryDirectory(), 'terraform');
  await writeFile(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return { engine: { path: file }, args: ['--sandbox-path', real] };
}
