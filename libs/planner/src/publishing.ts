import { isDeepStrictEqual } from 'node:util';
import { attempt, Blocked, compileQuestions, type Question, readNamedValues, writeNamedValues } from '#compiler';
import type { Diagnostic, NamedValue, OutputChange } from '#contracts';
import { diffValues } from '#diff';
import { hasUnknown } from '#hcl';
import type { PublishOutputBlock } from '#stacks';
import { currentAnswer, deploymentFacts } from './deployment-facts.js';
import { Findings } from './findings.js';
import { JobBoard } from './job-board.js';
import type { JobRequest, RoundJobs, RunSetting } from './model.js';
import type { Decision } from './plan-round.js';
import { pairByName } from './round-plan.js';

export type PublishingDecision = Omit<
  Decision<{ readonly kind: 'published'; readonly outputs: NamedValue[] }>,
  'components'
>;

/** By deployment. One that was applied in part may lack some. */
export type StackOutputs = ReadonlyMap<string, { readonly outputs: readonly NamedValue[]; readonly partial?: boolean }>;

export type PublishingPreview =
  | { readonly kind: 'pending'; readonly requests: readonly JobRequest[] }
  | { readonly kind: 'previewed'; readonly changes: OutputChange[]; readonly warnings: readonly Diagnostic[] };

/** Evaluates the `publish_output` blocks on the deployments' stored outputs. What is never known is left out. */
export function publishOutputs(run: RunSetting, deployments: StackOutputs, jobs: RoundJobs): PublishingDecision {
  const { requests, diagnostics, outcome } = evaluate(run, deployments, jobs);
  if (outcome.kind !== 'published') return { requests, diagnostics, outcome };
  return { requests, diagnostics, outcome: { ...outcome, outputs: outcome.outputs.filter(isKnown) } };
}

/** How the published outputs change if the deployments come to have these outputs, which may be partly unknown. */
export function previewPublishing(
  run: RunSetting,
  deployments: StackOutputs,
  published: readonly NamedValue[],
  jobs: RoundJobs,
): PublishingPreview {
  const allKnown = [...deployments.values()].every(({ outputs }) => outputs.every(isKnown));
  const { requests, diagnostics, outcome } = (allKnown ? publishOutputs : evaluate)(run, deployments, jobs);
  if (outcome.kind === 'pending') return { kind: 'pending', requests };
  // The error may be temporary: a block may read an output that another deployment is about to get.
  const after =
    outcome.kind === 'published'
      ? outcome.outputs
      : [...run.configuration.deployments.publishOutputs.keys()].map(unknown);
  const warnings = diagnostics.map((each): Diagnostic => ({ ...each, severity: 'warning' }));
  return { kind: 'previewed', changes: publishedChanges(published, after), warnings };
}

/** Unlike a diff, this also finds a change of the type alone, which the stacks downstream can observe. */
export function publishedChanges(before: readonly NamedValue[], after: readonly NamedValue[]): OutputChange[] {
  return pairByName(before, after)
    .filter(({ from, to }) => !isDeepStrictEqual(from, to))
    .map(({ name, from, to }) => {
      const diff = diffValues(from, to);
      return { name, diff: diff.action === 'no-op' ? { ...diff, action: 'update' } : diff };
    });
}

/** A block that reads a deployment without outputs, or an output that a partial run did not give, is left out. */
function evaluate(run: RunSetting, deployments: StackOutputs, jobs: RoundJobs): PublishingDecision {
  const board = new JobBoard(jobs);
  const facts = deploymentFacts(run, board, 'publish', {
    deploymentAttributes: (name, attribute) => {
      const { outputs = [], partial } = deployments.get(name) ?? {};
      const given = partial ? outputs.filter((output) => output.name === (attribute ?? output.name)) : outputs;
      if (given.length === 0) throw new Blocked({ kind: 'deferred', reason: `${name} has no outputs` });
      return outputs;
    },
  });
  const isDeferred = (block: PublishOutputBlock): boolean => {
    const trial = attempt(() => compileQuestions(facts, [question([block])]));
    return trial instanceof Blocked && trial.obstacle.kind === 'deferred';
  };
  const ready = [...run.configuration.deployments.publishOutputs.values()].filter((block) => !isDeferred(block));

  const findings = new Findings();
  const outputs =
    ready.length > 0 ? findings.try(undefined, () => readNamedValues(currentAnswer(facts, question(ready)))) : [];
  return {
    requests: board.requests(),
    diagnostics: findings.diagnostics,
    outcome: outputs ? { kind: 'published', outputs } : { kind: findings.failed ? 'failed' : 'pending' },
  };
}

function isKnown({ value }: NamedValue): boolean {
  return !hasUnknown(value);
}

function unknown(name: string): NamedValue {
  return { name, value: { kind: 'unknown', type: 'dynamic' }, sensitive: false };
}

function question(blocks: readonly PublishOutputBlock[]): Question {
  return {
    key: 'all',
    write: (translator) =>
      writeNamedValues(
        blocks.map(({ name, value }) => ({ name, span: value, reference: translator.value(value, 'deployment') })),
      ),
  };
}
