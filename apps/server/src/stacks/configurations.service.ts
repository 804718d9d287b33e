import { posix } from 'node:path';
import { Injectable } from '@nestjs/common';
import { hasErrors, ProblemError, type Diagnostic, type UploadedConfiguration, type UploadQuery } from '#contracts';
import { checkSubjects, type Configuration } from '#stacks';
import type { Caller } from '../access/caller.js';
import { Database } from '../database/database.js';
import type { Configuration as ConfigurationRow, Stack } from '../database/generated/client.js';
import { Settings } from '../settings.js';
import { ConfigurationStore, type Upload } from './configuration-store.js';
import { readUpload } from './read-upload.js';
import { StacksService } from './stacks.service.js';

@Injectable()
export class ConfigurationsService {
  constructor(
    private readonly db: Database,
    private readonly settings: Settings,
    private readonly stacks: StacksService,
    private readonly store: ConfigurationStore,
  ) {}

  async upload(
    caller: Caller,
    stackName: string,
    query: UploadQuery,
    bytes: Uint8Array,
  ): Promise<UploadedConfiguration> {
    const stack = await this.stacks.byName(stackName);
    const directory = folderWithinArchive(query.directory);
    return this.admit(stack, {
      directory,
      bytes,
      author: caller.actor,
      speculative: !caller.may('approve', stack.name),
    });
  }

  /** Stores a configuration, unless it has errors. */
  async admit(stack: Stack, { directory, bytes, ...origin }: Omit<Upload, 'stack'>): Promise<UploadedConfiguration> {
    const upload = await readUpload(bytes, directory, this.settings.sources);
    const diagnostics = [...upload.diagnostics, ...this.#checkSubjects(upload.configuration, stack)];
    if (hasErrors(diagnostics)) {
      throw new ProblemError(
        'invalid_configuration',
        'The configuration has errors, so it was not stored.',
        diagnostics,
      );
    }
    return present(await this.store.save({ stack, directory, bytes, ...origin }, upload), stack, diagnostics);
  }

  async get(stackName: string, id: string): Promise<UploadedConfiguration> {
    const stack = await this.stacks.byName(stackName);
    const row = await this.db.configuration.findUnique({ where: { id, stackId: stack.id } });
    if (!row) throw new ProblemError('not_found', `Stack "${stack.name}" has no configuration ${id}.`);
    const { configuration, warnings } = await this.store.load(id);
    return present(row, stack, [...warnings, ...this.#checkSubjects(configuration, stack)]);
  }

  #checkSubjects(configuration: Configuration, { name, project, componentInSubject }: Stack): Diagnostic[] {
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

function present(
  { id, deployments, author, speculative, createdAt }: ConfigurationRow,
  stack: Stack,
  diagnostics: Diagnostic[],
): UploadedConfiguration {
  return { id, stack: stack.name, deployments, author, speculative, diagnostics, createdAt: createdAt.toISOString() };
}
