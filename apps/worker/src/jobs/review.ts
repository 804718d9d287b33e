import { relative } from 'node:path';
import type { PlanView, ResourceChange } from '#contracts';
import {
  changesOnlyKnownOwnOutputs,
  type Engine,
  type JsonPlan,
  type PlanFile,
  readChanges,
  sensitiveStringsOfPlan,
  type State,
  viewOfPlan,
} from '#engine';
import type { FileChange } from '../directory/file-changes.js';
import { messageOf } from '../logger.js';
import type { Job } from './job.js';

export interface Review {
  changed: boolean;
  view: PlanView;
  secrets: string[];
}

export const NOTHING_TO_REVIEW: Review = {
  changed: false,
  view: { resources: [], drift: [], outputs: [] },
  secrets: [],
};

/** `hasChanges` is the engine's own verdict, to which a resource that only leaves the state is no change. */
export async function reviewPlan(
  job: Job,
  engine: Engine,
  { planned, hasChanges, stored }: { planned: PlanFile; hasChanges: boolean; stored?: State },
): Promise<Review> {
  const lost = stored ? planned.lostFrom(stored) : [];
  const invokes = planned.archive.plan.invocations.length > 0;
  if (!hasChanges && !invokes && !planned.drifted && lost.length === 0) return NOTHING_TO_REVIEW;

  const json = await changesOf(job, engine, planned);
  const secrets = sensitiveStringsOfPlan(json);
  job.transcript.redactor.learn(secrets);
  const listed = viewOfPlan(json);
  const view = { ...listed, resources: [...listed.resources, ...notCreatedAgain(lost, listed)] };
  const changed = invokes || lost.length > 0 || (hasChanges && !changesOnlyKnownOwnOutputs(json, view));
  return { changed, view: changed ? { ...view, ...unlistedWork(job, planned, json) } : view, secrets };
}

async function changesOf({ assignment, logger }: Job, engine: Engine, { archive }: PlanFile): Promise<JsonPlan> {
  try {
    return readChanges(archive, assignment.engine, engine);
  } catch (error) {
    logger.debug({ reason: messageOf(error) }, 'Asking the engine to show the plan');
    return engine.show();
  }
}

function notCreatedAgain(lost: ResourceChange[], { resources }: PlanView): ResourceChange[] {
  const created = new Set(resources.filter(({ actions }) => actions.includes('create')).map(({ address }) => address));
  return lost.filter(({ address, deposed }) => deposed !== undefined || !created.has(address));
}

function unlistedWork({ transcript }: Job, planned: PlanFile, json: JsonPlan): Partial<PlanView> {
  const { provisioners, unrecognized } = planned.unlistedWork(json);
  for (const argument of provisioners.flatMap((each) => each.arguments)) {
    argument.source = transcript.redactor.redact(argument.source);
  }
  return { provisioners, unrecognized };
}

/** Paths are relative to the root module, like those of diagnostics. */
export function viewOfFiles({ directory, transcript }: Job, changes: readonly FileChange[]): PlanView['files'] {
  return changes
    .flatMap(({ path, action, size }) => {
      if (!action) return [];
      const place = relative(directory.layout.root, directory.fromSources(path));
      return [{ path: transcript.redactor.redact(place), action, size: action === 'delete' ? undefined : size }];
    })
    .sort((a, b) => (a.path < b.path ? -1 : 1));
}
