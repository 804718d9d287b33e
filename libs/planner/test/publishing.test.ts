import { expect, it } from 'vitest';
import type { NamedValue } from '#contracts';
import { previewPublishing, publishedChanges, publishOutputs, type StackOutputs } from '#planner';
import {
  block,
  deployment,
  evaluated,
  failed,
  failure,
  fileText,
  named,
  output,
  outputsAnswer,
  Round,
  runOf,
  UNKNOWN,
} from './support.js';

const run = runOf(
  output('url', '"a"'),
  deployment() +
    block('deployment "prod"') +
    block('publish_output "dev_url"', 'value = deployment.dev.url') +
    block('publish_output "prod_url"', 'value = deployment.prod.url'),
);

const onlyDev = (url: unknown) => new Map([['dev', { outputs: named({ url }) }]]);
const publishing = (outputs: StackOutputs) => new Round((jobs) => publishOutputs(run, outputs, jobs));
const answer = (url: unknown) => evaluated(outputsAnswer({ dev_url: url }));

it('publishes nothing, with no job, while no deployment has outputs', () => {
  expect(publishing(new Map()).decision).toMatchObject({ requests: [], outcome: { kind: 'published', outputs: [] } });
});

it('leaves out a block that reads a deployment without outputs', () => {
  const round = publishing(onlyDev('a'));
  const text = fileText(round.spec('evaluate').compiled, 'main.tf');
  expect(text).toContain('dev_url');
  expect(text).not.toContain('prod_url');
  expect(round.finish('evaluate', answer('a')).decision.outcome).toEqual({
    kind: 'published',
    outputs: named({ dev_url: 'a' }),
  });
});

it('evaluates again if another run changed the outputs meanwhile', () => {
  const outputs = onlyDev('old');
  const round = publishing(outputs);
  outputs.set('dev', { outputs: named({ url: 'new' }) });
  expect(round.finish('evaluate', answer('old')).decision.outcome.kind).toBe('pending');
  expect(fileText(round.spec('evaluate').compiled, 'main.tf')).toContain('"new"');
});

it('does not publish an unknown value', () => {
  expect(publishing(onlyDev('a')).finish('evaluate', answer(UNKNOWN)).decision.outcome).toEqual({
    kind: 'published',
    outputs: [],
  });
});

it('fails on an error, which a preview gives as a warning', () => {
  expect(publishing(onlyDev('a')).finish('evaluate', failed()).decision).toMatchObject(failure('Job failed'));
  const preview = new Round((jobs) => previewPublishing(run, onlyDev('a'), [], jobs)).finish('evaluate', failed());
  expect(preview.decision).toMatchObject({ kind: 'previewed', warnings: [{ severity: 'warning' }] });
});

it('previews an unknown value as an update, not as a removal', () => {
  const round = new Round((jobs) => previewPublishing(run, onlyDev(UNKNOWN), named({ dev_url: 'a' }), jobs));
  expect(round.finish('evaluate', answer(UNKNOWN)).decision).toMatchObject({
    changes: [{ diff: { action: 'update' } }],
  });
});

it('counts a change of type alone as an update', () => {
  const empty = (kind: 'list' | 'set'): NamedValue[] => [
    { name: 'a', sensitive: false, value: { kind, element: 'string', items: [] } },
  ];
  expect(publishedChanges(empty('list'), empty('list'))).toEqual([]);
  expect(publishedChanges(empty('list'), empty('set'))).toMatchObject([{ diff: { action: 'update' } }]);
});
