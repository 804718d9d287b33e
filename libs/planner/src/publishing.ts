import { Blocked, attempt, compileQuestions, readNamedValues, writeNamedValues, type Question } from '#compiler';
import type { NamedValue } from '#contracts';
import { hasUnknown } from '#hcl';
import type { PublishOutputBlock } from '#stacks';
import { deploymentFacts } from './deployment-facts.js';
import { Findings } from './findings.js';
import { JobBoard } from './job-board.js';
import type { RoundJobs, RunSetting } from './model.js';
import type { Decision } from './plan-round.js';

export type PublishingDecision = Omit<
  Decision<{ readonly kind: 'published'; readonly outputs: NamedValue[] }>,
  'components'
>;

/**
 * Evaluates the `publish_output` blocks on the deployments' stored outputs. One that reads a deployment without outputs
 * is left out. `version` names those stored outputs, so that an answer about older ones is not used.
 */
export function publishOutputs(
  run: RunSetting,
  deployments: { readonly version: string; readonly outputs: ReadonlyMap<string, readonly NamedValue[]> },
  jobs: RoundJobs,
): PublishingDecision {
  const board = new JobBoard(jobs);
  const facts = deploymentFacts(run, board, `publish ${deployments.version}`, {
    deploymentAttributes: (name) => {
      const outputs = deployments.outputs.get(name);
      if (!outputs?.length) throw new Blocked({ kind: 'deferred', reason: `${name} has no outputs` });
      return outputs;
    },
  });
  const isDeferred = (block: PublishOutputBlock): boolean => {
    const trial = attempt(() => compileQuestions(facts, [question([block])]));
    return trial instanceof Blocked && trial.obstacle.kind === 'deferred';
  };
  const ready = [...run.configuration.deployments.publishOutputs.values()].filter((block) => !isDeferred(block));

  const findings = new Findings();
  const outputs = ready.length > 0 ? findings.try(undefined, () => readNamedValues(facts.answer(question(ready)))) : [];
  const known = outputs?.filter(({ value }) => !hasUnknown(value));
  return {
    requests: board.requests(),
    diagnostics: findings.diagnostics,
    outcome: known ? { kind: 'published', outputs: known } : { kind: findings.failed ? 'failed' : 'pending' },
  };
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
