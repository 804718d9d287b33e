// Checks what the import rules cannot see: that each part of the server queries only its own tables, and is not global.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { fail } from './shell.mjs';

const SCHEMA = 'prisma/schema';
const SERVER = 'apps/server/src';

/** A table belongs to the folder that has its schema file's name. */
const owners = new Map(
  readdirSync(SCHEMA).flatMap((file) =>
    [...readFileSync(path.join(SCHEMA, file), 'utf8').matchAll(/^model (\w+)/gm)].map(([, table]) => [
      table.toLowerCase(),
      path.basename(file, '.prisma'),
    ]),
  ),
);

/** A query may join another table to its own, so `JOIN` and `include` are not among these. */
const USES = [
  /\.(\w+)\s*\.(?:find(?:Many|First|Unique)\w*|(?:create|update|delete)Many\w*|upsert|groupBy|aggregate)\(/g,
  /\b(?:db|tx)\.(\w+)/g,
  /\b(?:FROM|UPDATE|INTO|USING|TABLE)\s+"(\w+)"/g,
  /\bsealedColumn\('(\w+)'/g,
];

const files = readdirSync(SERVER, { recursive: true }).filter(
  (file) => file.endsWith('.ts') && !file.includes('generated'),
);
const problems = files.flatMap((file) => {
  const text = readFileSync(path.join(SERVER, file), 'utf8');
  const [layer, folder] = file.split(path.sep);
  const part = layer === 'domains' || layer === 'features' ? folder : layer;
  const at = (index) => `${path.join(SERVER, file)}:${text.slice(0, index).split('\n').length}`;
  const foreign = USES.flatMap((use) => [...text.matchAll(use)]).flatMap(({ 1: table, index }) => {
    const owner = owners.get(table.toLowerCase()) ?? part;
    return owner === part ? [] : [`${at(index)}: the table ${table} belongs to ${owner}. Call that part's index.ts.`];
  });
  const isGlobal = part !== 'platform' && text.includes('@Global(');
  return isGlobal ? [...foreign, `${at(text.indexOf('@Global('))}: only the platform is global.`] : foreign;
});
if (problems.length > 0) fail([...new Set(problems)].join('\n'));
