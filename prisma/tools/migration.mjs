// Writes a migration for the changes to prisma/schema. It needs no database: each migration keeps the schema it led to.
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { parseArgs } from 'node:util';
import { currentSchema, sqlBetween } from './schema-diff.mjs';

const MIGRATIONS = new URL('../migrations/', import.meta.url);
const USAGE = `Usage: npm run migration -- NAME      add a migration, named in lower case, digits and "_"
       npm run migration -- --amend   rewrite the newest migration, which no release may have shipped`;

const { values, positionals } = parseArgs({ options: { amend: { type: 'boolean' } }, allowPositionals: true });
if (!values.amend && !/^[a-z\d_]+$/.test(positionals.join(' '))) {
  console.error(USAGE);
  process.exit(1);
}

const entries = await readdir(MIGRATIONS, { withFileTypes: true });
const earlier = entries.flatMap((entry) => (entry.isDirectory() ? [entry.name] : [])).sort();
const name = values.amend ? earlier.pop() : `${String(earlier.length + 1).padStart(4, '0')}_${positionals[0]}`;
const before = earlier.length
  ? await readFile(new URL(`${earlier.at(-1)}/schema.snapshot`, MIGRATIONS), 'utf8')
  : undefined;
const after = await currentSchema();
const sql = await sqlBetween(before, after);
if (sql === undefined) {
  console.error(`The schema describes the same tables as ${earlier.at(-1)} left, so there is nothing to write.`);
  process.exit(1);
}

// What Prisma's schema cannot say, such as a trigger, is kept beside the migration so that --amend does not lose it.
const handwritten = new URL(`${name}/handwritten.sql`, MIGRATIONS);
const extra = existsSync(handwritten) ? `\n${await readFile(handwritten, 'utf8')}` : '';

await mkdir(new URL(name, MIGRATIONS), { recursive: true });
await writeFile(new URL(`${name}/migration.sql`, MIGRATIONS), `${sql.trim()}\n${extra}`);
await writeFile(new URL(`${name}/schema.snapshot`, MIGRATIONS), after);
console.log(`Wrote prisma/migrations/${name}/migration.sql. Review it, then run "npm run generate".`);
