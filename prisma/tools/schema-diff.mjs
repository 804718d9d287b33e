import { readdir, readFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { bindMigrationAwareSqlAdapterFactory, ColumnTypeEnum } from '@prisma/driver-adapter-utils';
import * as bindings from '@prisma/schema-engine-wasm/schema_engine_bg';

const SCHEMA_FOLDER = new URL('../schema/', import.meta.url);

// The engine wants an adapter, but to compare two schemas it asks only which PostgreSQL to write SQL for.
const DIALECT = { provider: 'postgres', adapterName: '@prisma/adapter-pg' };
const VERSION = {
  columnNames: ['exists', 'version', 'numeric_version'],
  columnTypes: [ColumnTypeEnum.Boolean, ColumnTypeEnum.Text, ColumnTypeEnum.Int32],
  rows: [[true, 'PostgreSQL 15', 150_000]],
};
const refuse = () => Promise.reject(new Error('There is no database.'));
const queryRaw = ({ sql }) => (sql.includes('server_version_num') ? Promise.resolve(VERSION) : refuse());
const connect = async () => ({ ...DIALECT, queryRaw, executeRaw: refuse, executeScript: refuse, async dispose() {} });
const NO_DATABASE = { ...DIALECT, connect, connectToShadowDb: connect };

/** The files of the Prisma schema as one text, without comments. */
export async function currentSchema() {
  const names = (await readdir(SCHEMA_FOLDER)).sort();
  const texts = await Promise.all(names.map((name) => readFile(new URL(name, SCHEMA_FOLDER), 'utf8')));
  return texts.join('\n').replace(/^\s*\/\/.*\n/gm, '');
}

/** The SQL that leads from one schema, or from none, to another. Undefined if they describe the same tables. */
export async function sqlBetween(from, to) {
  await loadEngine();
  const target = (content) => ({ tag: 'schemaDatamodel', files: [{ path: 'schema.prisma', content }] });
  const adapter = bindMigrationAwareSqlAdapterFactory(NO_DATABASE);
  const engine = await bindings.SchemaEngine.new({ datamodels: [['schema.prisma', to]] }, () => {}, adapter);
  const { exitCode, stdout } = await engine.diff({
    from: from === undefined ? { tag: 'empty' } : target(from),
    to: target(to),
    script: true,
    exitCode: true,
    filters: { externalTables: [], externalEnums: [] },
  });
  return exitCode === 0 ? undefined : stdout;
}

let loading;

// The package's own entry point imports a .wasm file, which Node 20 cannot do without a flag.
function loadEngine() {
  return (loading ??= (async () => {
    const folder = dirname(createRequire(import.meta.url).resolve('@prisma/schema-engine-wasm'));
    const code = await readFile(join(folder, 'schema_engine_bg.wasm'));
    const { instance } = await WebAssembly.instantiate(code, { './schema_engine_bg.js': bindings });
    bindings.__wbg_set_wasm(instance.exports);
    instance.exports.__wbindgen_start();
  })());
}
