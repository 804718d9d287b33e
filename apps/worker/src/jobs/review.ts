import { relative } from 'node:path';
import type { PlanView, ResourceChange } from '#contracts';
import {
  changesOnlyKnownOwnOutputs,
  type JsonPlan,
  type LateSecret,
  lateSecretsOf,
  type PlanFile,
  readChanges,
  sensitiveStringsOfPlan,
  viewOfPlan,
  withoutCopiedSecrets,
} from '#engine';
import { messageOf } from '#errors';
import type { State } from '#tfstate';
import type { FileChange } from '../job-directory/file-changes.js';
import type { Job, PreparedJob } from './job.js';

export interface Review {
  changed: boolean;
  view: PlanView;
  secrets: string[];
  lateSecrets: LateSecret[];
}

export const NOTHING_TO_REVIEW: Review = {
  changed: false,
  view: { resources: [], drift: [], outputs: [] },
  secrets: [],
  lateSecrets: [],
};

/** `hasChanges` comes from the engine, which does not count a resource that only leaves the state. */
export async function reviewPlan(
  job: PreparedJob,
  {
    planned,
    hasChanges,
    secrets: known,
    stored,
  }: { planned: PlanFile; hasChanges: boolean; secrets: string[]; stored?: State },
): Promise<Review> {
  const lost = stored ? planned.lostFrom(stored) : [];
  const invokes = planned.archive.plan.invocations.length > 0;
  if (!hasChanges && !invokes && !planned.drifted && lost.length === 0) return NOTHING_TO_REVIEW;

  const json = await changesOf(job, planned);
  const secrets = [...new Set([...known, ...sensitiveStringsOfPlan(json)])];
  job.transcript.learn(secrets);
  const listed = withoutCopiedSecrets(viewOfPlan(json, job.schemas), secrets);
  const view = { ...listed, resources: [...listed.resources, ...notRecreated(lost, listed)] };
  const changed = invokes || lost.length > 0 || (hasChanges && !changesOnlyKnownOwnOutputs(json, view));
  const lateSecrets = lateSecretsOf(json, job.schemas);
  return { changed, view: changed ? { ...view, ...unlistedWork(job, planned, json) } : view, secrets, lateSecrets };
}

export async function changesOf({ assignment, engine, logger }: PreparedJob, { archive }: PlanFile): Promise<JsonPlan> {
  try {
    return readChanges(archive, assignment.engine, engine);
  } catch (error) {
    logger.debug({ reason: messageOf(error) }, 'Asking the engine to show the plan');
    return engine.show();
  }
}

function notRecreated(lost: ResourceChange[], { resources }: PlanView): ResourceChange[] {
  const created = new Set(resources.filter(({ actions }) => actions.includes('create')).map(({ address }) => address));
  return lost.filter(({ address, deposed }) => deposed !== undefined || !created.has(address));
}

function unlistedWork({ transcript }: Job, planned: PlanFile, json: JsonPlan): Partial<PlanView> {
  const { provisioners, unrecognized } = planned.unlistedWork(json);
  for (const argument of provisioners.flatMap((each) => each.arguments)) {
    argument.source = transcript.redactor.redactLong(argument.source);
  }
  return { provisioners, unrecognized };
}

/** Paths are relative to the root module, like those of diagnostics. */
export function viewOfFiles({ directory, transcript }: Job, changes: readonly FileChange[]): PlanView['files'] {
  return changes
    .flatMap(({ path, action, size }) => {
      if (!action) return [];
      const place = relative(directory.layout.root, directory.fromSources(path));
      return [{ path: transcript.redactor.redactLong(place), action, size: action === 'delete' ? undefined : size }];
    })
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}
