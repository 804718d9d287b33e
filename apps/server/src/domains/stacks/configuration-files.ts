import { Injectable } from '@nestjs/common';
import pLimit from 'p-limit';
import { type ConfigurationDiff, type FileChanges, ProblemError, type SourceChange } from '#contracts';
import { audit, type Caller, type ConfigurationRow, Database, type StackRow } from '../../platform/index.js';
import { ArchiveDiffer, type ArchiveFolder } from './archive-diff.js';
import { ArchiveStore, type StoredArchive } from './archive-store.js';
import { ConfigurationStore } from './configuration-store.js';
import type { LastApplied } from './configurations.service.js';
import { type FrozenPackage, packagesOf } from './frozen-sources.js';
import { StacksService } from './stacks.service.js';

const DIFFS_AT_ONCE = 2;

/** Lets an approver read a configuration. Its files may hold secrets, so each reading is audited. */
@Injectable()
export class ConfigurationFiles {
  readonly #diffs = pLimit(DIFFS_AT_ONCE);

  constructor(
    private readonly db: Database,
    private readonly stacks: StacksService,
    private readonly store: ConfigurationStore,
    private readonly archives: ArchiveStore,
  ) {}

  async download({ actor }: Caller, stackName: string, id: string, source?: string): Promise<StoredArchive> {
    const row = await this.store.find(await this.stacks.byName(stackName), id);
    if (source !== undefined && !this.#packagesOf(row).some((each) => each.id === source)) {
      throw new ProblemError('not_found', `Configuration ${id} has no remote source ${source}.`);
    }
    const archive = await this.archives.open(source ?? row.archiveId);
    const details = { configuration: id, source };
    await audit(this.db, { actor, action: 'configuration.downloaded', stack: stackName, details });
    return archive;
  }

  async diff(
    { actor }: Caller,
    stack: StackRow,
    id: string,
    deployment: string,
    applied: LastApplied[],
  ): Promise<ConfigurationDiff> {
    const row = await this.store.find(stack, id);
    const known = applied.find(({ name }) => name === deployment);
    if (!known && !row.deployments.includes(deployment))
      throw new ProblemError('unknown_deployment', `There is no deployment named "${deployment}".`);
    const baseId = known?.configurationId ?? null;
    const base = baseId === null ? undefined : await this.store.find(stack, baseId);
    const changes = await this.#diffs(() => this.#compare(base, row));
    const details = { configuration: id, base: baseId, deployment };
    await audit(this.db, { actor, action: 'configuration.compared', stack: stack.name, details });
    return {
      configurationId: id,
      deployment,
      baseId,
      ...changes,
      complete: [changes, ...changes.sources].every(isComplete),
    };
  }

  async #compare(
    base: ConfigurationRow | undefined,
    row: ConfigurationRow,
  ): Promise<FileChanges & { sources: SourceChange[] }> {
    const differ = new ArchiveDiffer();
    const upload = await differ.compare(
      base && (await this.#open(base.archiveId, base.directory)),
      await this.#open(row.archiveId, row.directory),
    );
    const sources: SourceChange[] = [];
    for (const [before, after] of pairPackages(base ? this.#packagesOf(base) : [], this.#packagesOf(row))) {
      if (before?.id === after?.id) continue;
      const changes = await differ.compare(
        before && (await this.#open(before.id)),
        after && (await this.#open(after.id)),
      );
      if (changes.files.length === 0 && !changes.truncated && before?.label === after?.label) continue;
      sources.push({ before: present(before), after: present(after), ...changes });
    }
    return { ...upload, sources };
  }

  async #open(archiveId: string, directory = '.'): Promise<ArchiveFolder> {
    return { archive: await this.archives.open(archiveId), directory };
  }

  #packagesOf(row: ConfigurationRow): FrozenPackage[] {
    return packagesOf(this.store.remoteSourcesOf(row));
  }
}

/** A package is paired with the same version of itself if there is one, and else with another version. */
function pairPackages(before: FrozenPackage[], after: FrozenPackage[]): (FrozenPackage | undefined)[][] {
  const unpaired = new Set(before);
  function take(isMatch: (old: FrozenPackage) => boolean): FrozenPackage | undefined {
    const old = [...unpaired].find(isMatch);
    if (old) unpaired.delete(old);
    return old;
  }
  const sameVersions = after.map(({ name, label }) => take((old) => old.name === name && old.label === label));
  const pairs = after.map((each, index) => [sameVersions[index] ?? take(({ name }) => name === each.name), each]);
  return [...pairs, ...[...unpaired].map((old) => [old, undefined])];
}

function present(frozen: FrozenPackage | undefined): SourceChange['before'] {
  return frozen ? { id: frozen.id, label: frozen.label } : null;
}

function isComplete({ files, truncated }: FileChanges): boolean {
  return !truncated && files.every(({ content }) => content !== 'omitted');
}
