import type { TestProject } from 'vitest/node';
import { JobQueue } from '#queue';
import { withClient } from '../../apps/cli/src/daemon/postgres/connection.js';
import { migrate } from '../../apps/server/src/platform/database/migrate.js';
import { createPostgres } from './postgres.js';
import { makeRunFolder, removeFolders } from './run-folder.js';

declare module 'vitest' {
  interface ProvidedContext {
    /** The superuser's URL, and the name of a database with the server's and the queue's tables. */
    sharedPostgres: { url: string; template: string };
  }
}

const template = 'migrated';

export default async function setup(project: TestProject) {
  const folder = await makeRunFolder(project);
  const { running, start } = await createPostgres(folder);
  await withClient(running.url, async (client) => {
    await client.query('ALTER SYSTEM SET max_connections = 1000');
    await client.query('ALTER SYSTEM SET full_page_writes = off');
    await client.query(`CREATE DATABASE ${template}`);
  });
  const url = new URL(running.url);
  url.pathname = template;
  await migrate(url.href);
  const queue = JobQueue.connect(url.href);
  await queue.ping().finally(() => queue.close());

  // The settings take a restart, which also ends every connection to the template.
  await running.stop();
  const postgres = await start();
  project.provide('sharedPostgres', { url: postgres.url, template });
  return async () => {
    postgres.process.kill('SIGQUIT');
    await postgres.ended;
    await removeFolders(folder);
  };
}
