import { posix } from 'node:path';
import { Injectable } from '@nestjs/common';
import {
  type ConfigurationSummary,
  type Diagnostic,
  EngineName,
  hasErrors,
  type Page,
  type PageQuery,
  ProblemError,
  type UploadedConfiguration,
  type UploadQuery,
} from '#contracts';
import { AddressPolicy } from '#network';
import { roleToStart } from '#runs';
import type { Spool } from '#sources';
import { checkSubjects, type Configuration } from '#stacks';
import {
  type Caller,
  type ConfigurationRow,
  Database,
  pageArguments,
  Settings,
  type StackRow,
  toPage,
} from '../../platform/index.js';
import { ConfigurationStore, type Upload } from './configuration-store.js';
import { FetchedSources } from './fetched-sources.js';
import { packagesOf } from './frozen-sources.js';
import { LikelyEngine } from './likely-engine.js';
import { readUpload } from './read-upload.js';
import { StacksService } from './stacks.service.js';

/** A deployment, with the configuration that it last applied. */
export interface LastApplied {
  name: string;
  configurationId: string | null;
}

@Injectable()
export class ConfigurationsService {
  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
    private readonly addresses: AddressPolicy,
    private readonly stacks: StacksService,
    private readonly store: ConfigurationStore,
    private readonly likelyEngine: LikelyEngine,
  ) {}

  async upload(caller: Caller, stackName: string, query: UploadQuery, archive: Spool): Promise<UploadedConfiguration> {
    const stack = await this.stacks.byName(stackName);
    const directory = folderWithinArchive(query.directory);
    const speculative = !caller.mayWithin(roleToStart('apply'), stack.name);
    const authorDeployments = caller.deploymentsWith(roleToStart(speculative ? 'plan' : 'apply'), stack.name);
    return this.admit(stack, { directory, archive, author: caller.actor, speculative, authorDeployments });
  }

  /** Stores a configuration, unless it has errors. */
  async admit(stack: StackRow, upload: Omit<Upload, 'stack'>): Promise<UploadedConfiguration> {
    const access = { ...this.settings.sources, addresses: this.addresses, engine: await this.likelyEngine.of(stack) };
    await using sources = new FetchedSources(access);
    const engine = EngineName.safeParse(stack.engine).data;
    const { deployments, diagnostics } = await readUpload({ ...upload, engine }, sources, (loaded) =>
      this.#checkSubjects(loaded, stack),
    );
    if (hasErrors(diagnostics)) {
      throw new ProblemError(
        'invalid_configuration',
        'The configuration has errors, so it was not stored.',
        diagnostics,
      );
    }
    const row = await this.store.save({ stack, ...upload }, sources, deployments);
    return { ...this.#present(row, stack, []), diagnostics };
  }

  async list(stack: StackRow, query: PageQuery, applied: LastApplied[]): Promise<Page<ConfigurationSummary>> {
    const page = pageArguments(query, 'desc');
    const where = { ...page.where, stackId: stack.id, removedAt: null };
    const rows = await this.db.configuration.findMany({ ...page, where });
    return toPage(rows, query, (row) => this.#present(row, stack, applied));
  }

  async get(stack: StackRow, id: string, applied: LastApplied[]): Promise<UploadedConfiguration> {
    const row = await this.store.find(stack, id);
    const { configuration, warnings } = await this.store.load(id);
    const diagnostics = [...warnings, ...this.#checkSubjects(configuration, stack)];
    return { ...this.#present(row, stack, applied), diagnostics };
  }

  #present(row: ConfigurationRow, stack: StackRow, applied: LastApplied[]): ConfigurationSummary {
    const { id, directory, deployments, author, speculative, authorDeployments, createdAt } = row;
    return {
      id,
      stack: stack.name,
      directory,
      deployments,
      appliedTo: applied.filter(({ configurationId }) => configurationId === id).map(({ name }) => name),
      sources: packagesOf(this.store.remoteSourcesOf(row)).map((each) => ({ id: each.id, label: each.label })),
      author,
      speculative,
      authorDeployments: authorDeployments.length > 0 ? authorDeployments : null,
      createdAt: createdAt.toISOString(),
    };
  }

  #checkSubjects(configuration: Configuration, { name, project, componentInSubject }: StackRow): Diagnostic[] {
    // Keys are known only in a run, so the longest name stands for the longest address.
    const [longest] = [...configuration.root.components.keys()].toSorted((a, b) => b.length - a.length);
    const component = componentInSubject && longest ? `component.${longest}` : undefined;
    const names = { organization: this.settings.organization, project, stack: name, component };
    return checkSubjects(configuration, names);
  }
}

/** Workers join this to the path of a job's directory, so it must not lead out. */
function folderWithinArchive(directory: string): string {
  const path = posix.normalize(directory);
  if (posix.isAbsolute(path) || path.split('/')[0] === '..') {
    throw new ProblemError('invalid_request', 'directory: must be a relative path within the archive');
  }
  return path.replace(/\/$/, '');
}
