import { posix } from 'node:path';
import type { Folder, Module } from '#stacks';
import type { Program } from './program.js';

/** Lists a component's module and all that it calls, and gives the `source` to call it by. */
export function addModuleTree(program: Program, module: Module, key: string): string {
  const directory = directoryOf(program, module.folder);
  const source = module.folder.package ? `./${directory}` : directory.replace(/^\.\.$/, '../');
  program.modules.push({ key, source, directory });
  program.reached.modules.add(module);
  addCalls(program, module, key);
  return source;
}

function addCalls(program: Program, { calls }: Module, parentKey: string): void {
  for (const { name, source, remote, module } of calls) {
    if (!module) continue;
    const key = `${parentKey}.${name}`;
    const version = remote ? module.folder.package?.version : undefined;
    program.modules.push({ key, source, version, directory: directoryOf(program, module.folder) });
    addCalls(program, module, key);
  }
}

/** Relative to the root module. This is the module's `path.module`, so it must not change between releases. */
export function directoryOf({ packages }: Program, { package: home, path }: Folder): string {
  if (!home) return posix.join('..', path);
  let mounted = packages.find(({ archiveId }) => archiveId === home.id);
  if (!mounted) {
    const preferred = `modules/${home.name}`;
    const taken = packages.some(({ directory }) => directory === preferred);
    mounted = {
      archiveId: home.id,
      label: home.label,
      directory: taken ? `${preferred}.${packages.length}` : preferred,
    };
    packages.push(mounted);
  }
  return posix.join(mounted.directory, path);
}
