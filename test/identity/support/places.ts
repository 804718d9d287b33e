import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import pg from 'pg';
import { withClient } from '../../../apps/cli/src/daemon/postgres/connection.js';
import { Database } from '../../../apps/server/src/platform/database/database.js';
import { loadDataKeys } from '../../../apps/server/src/platform/sealing/data-keys.js';
import { StoredColumn } from '../../../apps/server/src/platform/sealing/stored-column.js';
import { Sealer } from '../../../apps/server/src/platform/sealing/sealer.js';
import { nestedContents } from '../../../apps/server/src/domains/identity/nested-contents.js';
import { createLogger } from '../../../apps/server/src/platform/logger.js';

/** Everything that is in some place now, each piece with its name. */
export type Place = () => AsyncIterable<[string, Buffer | string]> | Iterable<[string, Buffer | string]>;

/** Names the pieces that hold any of the texts, as they are or in hex or base64, also inside archives. */
export async function search(places: Record<string, Place>, texts: string[]) {
  const forms = texts.flatMap(formsOf);
  const found = new Set<string>();
  for (const [kind, place] of Object.entries(places)) {
    for await (const [name, piece] of place()) {
      for (const content of nestedContents(typeof piece === 'string' ? Buffer.from(piece) : piece)) {
        if (forms.some((form) => content.includes(form))) found.add(`${kind}: ${name}`);
      }
    }
  }
  return [...found];
}

/** The part of a token that no claim shares, and that cannot be made without the key. */
export function signatureOf(jwt: string) {
  return jwt.split('.')[2]!.slice(0, 60);
}

function formsOf(text: string) {
  const base64 = [0, 1, 2].map((skipped) => Buffer.from(text.slice(skipped)).toString('base64').slice(0, -4));
  return [text, Buffer.from(text).toString('hex'), ...base64];
}

export function tables(url: string): Place {
  return async function* () {
    yield* await withClient(url, async (client) => {
      const pieces: [string, string][] = [];
      const { rows } = await client.query('SELECT schemaname, relname FROM pg_stat_user_tables');
      for (const { schemaname, relname } of rows) {
        const table = [schemaname, relname].map(pg.escapeIdentifier).join('.');
        pieces.push([relname, JSON.stringify((await client.query(`SELECT t::text FROM ${table} t`)).rows)]);
      }
      return pieces;
    });
  };
}

export async function openDatabase(url: string, encryptionKey: string) {
  const db = new Database(url, createLogger('silent'));
  return { db, sealer: new Sealer(await loadDataKeys(db, encryptionKey)) };
}

export function decrypted({ db, sealer }: { db: Database; sealer: Sealer }): Place {
  const readAll = async (tx) => {
    const pieces: [string, Buffer][] = [];
    for (const column of await StoredColumn.all(tx)) {
      for (const cell of await column.olderThan(sealer.activeKeyId + 1, 1e6)) {
        pieces.push([cell.place.split(':')[0]!, sealer.openAt(cell.place, (await column.read(cell))!.sealed)]);
      }
    }
    return pieces;
  };
  return async function* () {
    yield* await db.$transaction(readAll, { isolationLevel: 'RepeatableRead' });
  };
}

/** Regular files only: reading a named pipe would take its content from the engine. Unpacked providers are left out. */
export function files(...folders: string[]): Place {
  // Synchronous reading is several times quicker for the thousands of small files of a database.
  function* walk(folder: string): Iterable<[string, Buffer]> {
    for (const entry of unlessGone(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      const file = path.join(folder, entry.name);
      if (entry.isDirectory()) yield* walk(file);
      if (!entry.isFile() || entry.name.startsWith('terraform-provider-')) continue;
      const content = unlessGone(() => readFileSync(file));
      if (content) yield [file, content];
    }
  }
  return function* () {
    for (const folder of folders) yield* walk(folder);
  };
}

/** Of these processes and all below them. */
export function processes(part: 'cmdline' | 'environ', ...roots: number[]): Place {
  function* walk(pid: string): Iterable<[string, Buffer]> {
    const read = (file: string) => unlessGone(() => readFileSync(`/proc/${pid}/${file}`));
    const name = read('comm');
    // Pasta closes its environment to all but root.
    const isClosed = part === 'environ' && process.getuid!() !== 0 && /^pas(ta|st)/.test(String(name));
    const content = isClosed ? undefined : read(part);
    if (name && content) yield [name.toString().trim(), content];
    for (const thread of unlessGone(() => readdirSync(`/proc/${pid}/task`)) ?? []) {
      for (const child of read(`task/${thread}/children`)?.toString().match(/\d+/g) ?? []) yield* walk(child);
    }
  }
  return function* () {
    for (const pid of roots) yield* walk(String(pid));
  };
}

function unlessGone<Result>(read: () => Result) {
  try {
    return read();
  } catch (error: any) {
    if (!['ENOENT', 'ESRCH'].includes(error.code)) throw error;
    return undefined;
  }
}
