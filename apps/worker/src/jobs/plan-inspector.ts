import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Inject, Injectable } from '@nestjs/common';
import { stringify } from 'lossless-json';
import { Ephemeral, type Inspection, planJsonName, type PolicyMessage, type PolicyResult } from '#contracts';
import {
  barePlan,
  Engine,
  findProgram,
  type JsonPlan,
  jsonOfForgetting,
  type PlanDocument,
  sensitiveStringsOfPlan,
} from '#engine';
import { Gateway, linkProviders, PassedValidations, SocketFolder } from '#providers';
import type { State } from '#tfstate';
import { JobDirectory } from '../job-directory/job-directory.js';
import { Opa } from '../policy/opa.js';
import type { WorkerSettings } from '../settings.js';
import { SETTINGS } from '../tokens.js';
import { InstalledEngines } from './installed-engines.js';
import { Isolation } from './isolation.js';
import { accountingOf, type Inspector, type Job, type PreparedJob } from './job.js';

const MAX_MESSAGE_LENGTH = 4000;

/**
 * Gives a plan's JSON to the stack's policies, and to the server if it wants a copy. The configuration's own programs
 * have ended by then, and never saw the folders that this works in.
 */
@Injectable()
export class PlanInspector implements Inspector {
  constructor(
    @Inject(SETTINGS) private readonly settings: WorkerSettings,
    private readonly isolation: Isolation,
    private readonly engines: InstalledEngines,
  ) {}

  async inspectPlan(job: PreparedJob, planFile: Uint8Array): Promise<PolicyResult[] | undefined> {
    const inspection = inspectionOf(job);
    if (!inspection) return undefined;
    const shown = await this.#show(job, planFile);
    const secrets = sensitiveStringsOfPlan(shown);
    job.transcript.learn(secrets);
    return this.#inspect(job, inspection, barePlan(shown as PlanDocument), secrets.length > 0);
  }

  async inspectForgetting(job: Job, state: State | undefined): Promise<PolicyResult[] | undefined> {
    const inspection = inspectionOf(job);
    return inspection && this.#inspect(job, inspection, jsonOfForgetting(state, job.assignment.engine.version), false);
  }

  /** From the very bytes that are saved for the apply, and with cached schemas, so that no provider has to start. */
  async #show(job: PreparedJob, planFile: Uint8Array): Promise<JsonPlan> {
    const { assignment, packages, stop, transcript } = job;
    const directory = emptyDirectoryIn(job, 'show');
    const { layout } = directory;
    writeFileSync(layout.planFile, planFile, { mode: 0o600 });
    linkProviders(packages.provided, { rootDirectory: layout.root, dataDirectory: layout.data });
    const sockets = new SocketFolder();
    const context = this.isolation.contextFor(directory, {
      providers: packages.provided,
      network: 'none',
      sockets,
      ...accountingOf(job),
    });
    const log = (line: string): void => transcript.stderr(line, false);
    const providers = await Gateway.open(packages.described, { context, sockets, log }, new PassedValidations());
    using engine = new Engine({ path: this.engines.pathOf(assignment.engine), context, providers, stop, transcript });
    return await engine.show();
  }

  async #inspect(job: Job, inspection: Inspection, plan: object, marksSecrets: boolean): Promise<PolicyResult[]> {
    const { transcript, api, signal } = job;
    const document = { ...plan, stackd: inspection.origin };
    if (inspection.upload) await api.storePlanJson(stringify(transcript.ephemeral.redactJson(document)) ?? '', signal);
    if (inspection.policies.length === 0) return [];

    // Not redacted: an author could hide any value from the rules by passing its twin in an ephemeral variable.
    const input = new Ephemeral(stringify(document) ?? '');
    const results = await this.#evaluate(job, inspection, input);
    if (results.every(({ messages }) => messages.length === 0)) return results;
    const text = input.reveal();
    const isSensitive = marksSecrets || transcript.redactor.redactLong(transcript.ephemeral.redact(text)) !== text;
    const shown = (each: PolicyMessage): PolicyMessage => ({
      ...each,
      message: shortened(transcript.redactAll(each.message)),
      sensitive: isSensitive || undefined,
    });
    return results.map((result) => ({ ...result, messages: result.messages.map(shown) }));
  }

  async #evaluate(job: Job, { policies, origin }: Inspection, input: Ephemeral<string>): Promise<PolicyResult[]> {
    const program = findProgram(this.settings.opa);
    if (!program) {
      const message = `The worker "${this.settings.name}" has no program "${this.settings.opa}". Put opa 1.0 or later on its PATH, or name it with --opa (STACKD_OPA).`;
      return policies.map(({ name, digest }) => ({ name, digest, messages: [{ level: 'error', message }] }));
    }
    const context = this.isolation.contextFor(emptyDirectoryIn(job, 'policy'), {
      providers: [],
      network: 'none',
      program,
      ...accountingOf(job),
    });
    const opa = new Opa(program, context, job.stop);
    const results: PolicyResult[] = [];
    for (const { name, digest, ...content } of policies)
      results.push({ name, digest, messages: await opa.evaluate(content, input, planJsonName(origin.component)) });
    return results;
  }
}

function inspectionOf({ assignment: { task } }: Job): Inspection | undefined {
  return task.kind === 'plan' ? task.inspection : undefined;
}

/** Beside the folders that the job's programs could write to. */
function emptyDirectoryIn(job: Job, name: string): JobDirectory {
  const directory = new JobDirectory(join(job.directory.path, name), '.');
  directory.layout.prepare([]);
  mkdirSync(directory.scratch);
  return directory;
}

function shortened(message: string): string {
  return message.length > MAX_MESSAGE_LENGTH ? `${message.slice(0, MAX_MESSAGE_LENGTH)}…` : message;
}
