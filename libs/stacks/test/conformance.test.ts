import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { load } from './support.js';

const CASES = join(import.meta.dirname, '../../../test/conformance/cases');
/** Only the stored state, or a value that the engine computes, shows what is wrong with these. */
const FOUND_BY_A_RUN = [
  'error-dropped-component',
  'error-in-unread-value',
  'error-instances-without-state',
  'error-null-for-required-variable',
  'error-provider-inside-input',
  'error-validation-hides-sensitive-value',
  'failed-apply-resumes',
  'variable-validation',
];

const steps = readdirSync(CASES).flatMap((name) =>
  JSON.parse(readFileSync(join(CASES, name, 'case.json'), 'utf8')).steps.map((step) => ({ name, ...step })),
);
const isRefused = (step) => step.expect.error && !FOUND_BY_A_RUN.includes(step.name);

function errorsOf({ name, revision, inputs = {} }) {
  const folder = join(CASES, name, revision);
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((path) =>
    statSync(join(folder, path)).isFile(),
  );
  const literal = JSON.stringify(inputs).replace(/([$%])\{/g, '$1$1{');
  const { diagnostics } = load({
    ...Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path), 'utf8')])),
    'test.tfdeploy.hcl': `deployment "test" { inputs = ${literal} }`,
  });
  return diagnostics.filter(({ severity }) => severity === 'error');
}

it.each(steps.filter((step) => !isRefused(step)))('loads $name, revision $revision', (step) => {
  expect(errorsOf(step)).toEqual([]);
});

it.each(steps.filter(isRefused))('refuses $name', (step) => {
  const [error, ...others] = errorsOf(step);
  const { file, line } = step.expect.error;
  expect(others).toEqual([]);
  for (const word of step.mentions) expect(`${error!.summary} ${error!.detail}`.toLowerCase()).toContain(word);
  if (file) expect(error!.range).toMatchObject({ filename: file, start: { line } });
});
