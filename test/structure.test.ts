import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import path from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { writeStackFiles } from './support/stack-files.js';

const root = path.resolve(import.meta.dirname, '..');
const SERVER = 'apps/server/src';

/** A small server that keeps every rule. */
const TREE = {
  'tsconfig.json': '{}',
  'prisma/schema/stacks.prisma': 'model Stack {\n}',
  'prisma/schema/execution.prisma': 'model Run {\n}',
  [`${SERVER}/domains/stacks/index.ts`]: "export * from './store.js';",
  [`${SERVER}/domains/stacks/store.ts`]: 'export const all = (tx) => tx.stack.findMany();',
  [`${SERVER}/domains/execution/index.ts`]: `import '../stacks/index.js';\nsql\`SELECT FROM "Run" JOIN "Stack"\`;`,
  [`${SERVER}/features/git/index.ts`]: "import '../../domains/execution/index.js';",
};

async function lint(planted: Record<string, string>) {
  const inServer = Object.entries(planted).map(([file, text]) => [`${SERVER}/${file}`, text]);
  const cwd = await writeStackFiles({ ...TREE, ...Object.fromEntries(inServer) });
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  return [
    [path.join(root, 'node_modules/.bin/depcruise'), '--config', path.join(root, '.dependency-cruiser.mjs'), 'apps'],
    [path.join(root, 'scripts/check-server.mjs')],
  ].map((args) => {
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { cwd, encoding: 'utf8' });
    return status === 0 ? 'passes' : stdout + stderr;
  });
}

it('passes a server that keeps the rules', async () => {
  expect(await lint({})).toEqual(['passes', 'passes']);
});

it("fails on a circle, an import upwards or past an index, another domain's table and a global module", async () => {
  const [imports, tables] = await lint({
    'domains/stacks/circle.ts': "import type {} from '../execution/index.js';",
    'domains/stacks/upwards.ts': "import '../../features/git/index.js';",
    'features/git/inside.ts': "import '../../domains/stacks/store.js';",
    'features/git/query.ts': 'tx.run.count();',
    'domains/stacks/sql.ts': 'sql`UPDATE "Run" SET status = 1`;\n@Global()\nclass Everywhere {}',
  });
  expect(imports).toMatch(/folder-circle: \S+domains\/stacks/);
  expect(imports).toMatch(/layer: \S+upwards.ts/);
  expect(imports).toMatch(/past-index: \S+inside.ts/);
  expect(tables).toContain('query.ts:1: the table run belongs to execution');
  expect(tables).toContain('sql.ts:1: the table Run belongs to execution');
  expect(tables).toContain('sql.ts:2: only the platform is global');
});
