import { posix } from 'node:path';
import { type Body, type JsonSchema, parseJson, parseNative } from '#hcl';
import type { PlanArchive } from './archive.js';

const MODULE_FILE = /^tfconfig\/m-([^/]*)\/(.+)$/s;

export interface ModuleFile {
  /** The names of the module calls that lead to it. */
  calls: string[];
  name: string;
  /** Relative to the root module. */
  filename: string;
  content: Buffer;
}

/** From the plan's own copy of the configuration, which has exactly the files that its engine read. */
export function moduleFiles(archive: PlanArchive): ModuleFile[] {
  const modules = JSON.parse(archive.member('tfconfig/modules.json').toString()) as { Key: string; Dir: string }[];
  const folders = new Map(modules.map(({ Key, Dir }) => [Key, Dir]));
  return archive.configuration.flatMap(([member, content]) => {
    const [, module, name] = MODULE_FILE.exec(member) ?? [];
    if (module === undefined || !name) return [];
    const filename = posix.join(folders.get(module) ?? '', name);
    return [{ calls: module ? module.split('.') : [], name, filename, content }];
  });
}

export function parseModuleFile({ filename, content }: ModuleFile, schema: JsonSchema): Body | undefined {
  const text = content.toString();
  return (filename.endsWith('.json') ? parseJson(text, filename, schema) : parseNative(text, filename)).body;
}
