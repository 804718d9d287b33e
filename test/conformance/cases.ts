import { cpSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { valueFromJson, writeValue } from '#hcl';
import { temporaryDirectory, writeStackFiles } from '../support/stack-files.js';
import { applied, changesOf, refusal, type TestStack } from '../support/stacks.js';

const CASES = path.join(import.meta.dirname, 'cases');

export const caseNames = readdirSync(CASES);

export function stepsOf(name: string): any[] {
  return JSON.parse(readFileSync(path.join(CASES, name, 'case.json'), 'utf8')).steps;
}

/** A copy of the step's revision, with a deployment that gives the step's inputs. */
export function folderFor(name: string, { revision, inputs = {} }) {
  const folder = temporaryDirectory();
  cpSync(path.join(CASES, name, revision), folder, { recursive: true });
  const deployment = `deployment "test" {\n  inputs = ${writeValue(valueFromJson(inputs, 'dynamic'))}\n}\n`;
  return writeStackFiles({ 'test.tfdeploy.hcl': deployment }, folder);
}

/** Takes a new stack through a case's steps, and checks each against what the case expects. */
export async function runCase(name: string, stack: TestStack) {
  for (const step of stepsOf(name)) {
    const folder = await folderFor(name, step);
    const running = step.destroy ? stack.destroy(folder) : stack.apply(folder);
    if (step.expect.error) {
      const errors = await refusal(running);
      expect(
        errors.filter((error) => isExpected(error, step, folder)),
        JSON.stringify(errors),
      ).not.toEqual([]);
      continue;
    }
    const run = applied(await running);
    expect({ rounds: run.rounds, changes: changesOf(run) }).toEqual({
      rounds: step.expect.rounds,
      changes: step.expect.changes,
    });
    if (!step.destroy) expect(await stack.typedOutputs()).toEqual(step.expect.outputs);
  }
}

/** The wording is stackd's own, so an error need only name the cause and lie in the right block. */
function isExpected({ summary, detail, range }: any, { expect: { error }, mentions = [] as string[] }, folder: string) {
  if (!mentions.every((word) => `${summary} ${detail}`.toLowerCase().includes(word.toLowerCase()))) return false;
  if (!error.file) return true;
  const lines = readFileSync(path.join(folder, error.file), 'utf8').split('\n');
  const openingLine = (line: number) => lines.slice(0, line).findLastIndex((text) => /^[a-z]/.test(text));
  return range?.filename === error.file && openingLine(range.start.line) === openingLine(error.line);
}
