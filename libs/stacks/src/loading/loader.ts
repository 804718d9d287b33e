import type { EngineName } from '#contracts';
import { Report } from '../diagnostics.js';
import type { DeploymentDeclarations, StackDeclarations } from '../model.js';
import type { Module } from '../module-model.js';
import type { RemoteResolver, SourceTree } from '../source-tree.js';
import { Files } from './files.js';
import { FolderCache } from './folder-cache.js';
import { Sources } from './sources.js';

/** What the loading of one configuration shares. */
export class Loader {
  readonly report = new Report();
  readonly modules = new FolderCache<Module>('module', this.report);
  readonly stacks = new FolderCache<StackDeclarations>('stack', this.report);
  /** Declarations that lack a file which did not parse. Checking them would report valid references as errors. */
  readonly incomplete = new Set<StackDeclarations | DeploymentDeclarations>();
  readonly files: Files;
  readonly sources: Sources;
  /** Whether a module was met that has `.tofu` files. */
  enginesDiffer = false;

  constructor(
    tree: SourceTree,
    readonly engine: EngineName,
    resolveRemote?: RemoteResolver,
  ) {
    this.files = new Files(tree, this.report);
    this.sources = new Sources(this.files, this.report, resolveRemote);
  }
}
