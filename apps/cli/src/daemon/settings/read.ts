import { readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import type { z } from 'zod';
import { messageWithCauses } from '../../message-with-causes.js';
import { SetupError } from '../setup-error.js';
import { camelCaseOf, type Flags, keyOf, labelOf, type Setting, variableOf } from './setting.js';

type Values = Record<string, unknown>;

/**
 * Takes each setting from its flag, else from its variable, else from `defaults`, and refuses with every problem at
 * once. No message repeats a value that could be a secret.
 */
export function readSettings<Schema extends z.ZodType>(
  schema: Schema,
  settings: Setting[],
  { flags, env = process.env, defaults }: { flags: Flags; env?: NodeJS.ProcessEnv; defaults?: Values },
): z.output<Schema> {
  const values: Values = { ...defaults };
  const problems = new Map<Setting | undefined, string>();
  for (const setting of settings) {
    try {
      const value = valueOf(setting, flags, env);
      const holder = setting.within ? ((values[setting.within] ??= {}) as Values) : values;
      if (value !== undefined) holder[keyOf(setting)] = value;
    } catch (error) {
      problems.set(setting, messageWithCauses(error));
    }
  }
  const result = schema.safeParse(values, { reportInput: true });
  for (const issue of result.error?.issues ?? []) {
    const setting = settings.find((each) => pathOf(each).every((key, index) => issue.path[index] === key));
    if (!problems.has(setting)) problems.set(setting, describe(issue, setting));
  }
  if (result.success && problems.size === 0) return result.data;
  const lines = [...problems].map(([setting, problem]) => (setting ? `${labelOf(setting)}: ${problem}` : problem));
  throw new SetupError(['Invalid settings', ...lines].join('\n'));
}

function pathOf(setting: Setting): string[] {
  return setting.within ? [setting.within, keyOf(setting)] : [keyOf(setting)];
}

function describe(issue: z.core.$ZodIssue, setting: Setting | undefined): string {
  if (setting?.kind === 'json-file') {
    const [cause = issue] = issue.code === 'invalid_key' ? issue.issues : [];
    return [...issue.path.slice(pathOf(setting).length).map(String), cause.message].join(': ');
  }
  if (issue.code !== 'invalid_type') return issue.message;
  if (setting?.kind === 'number') return 'must be a whole number';
  return issue.input === undefined ? `not set. It is ${setting?.help}.` : issue.message;
}

function valueOf(setting: Setting, flags: Flags, env: NodeJS.ProcessEnv): unknown {
  if (setting.kind === 'secret') return secretOf(variableOf(setting), env);
  // Compose files and unit files set a variable to nothing to leave it unset.
  const given = flags[camelCaseOf(setting)] ?? (env[variableOf(setting)]?.trim() || undefined);
  if (typeof given !== 'string') return given;
  if (given === '') throw new Error('must not be empty');
  switch (setting.kind) {
    case 'list':
      return given.split(',').map((item) => item.trim());
    case 'switch':
      if (!/^(true|false|1|0)$/.test(given)) throw new Error('must be true or false');
      return given === 'true' || given === '1';
    case 'folder':
      if (!statSync(given, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`there is no folder ${given}`);
      return path.resolve(given);
    case 'file':
      readText(given);
      return path.resolve(given);
    case 'path':
      return path.resolve(given);
    case 'json-file':
      return parseJson(readText(given));
    default:
      return given;
  }
}

function secretOf(variable: string, env: NodeJS.ProcessEnv): string | undefined {
  const value = env[variable]?.trim();
  const file = env[`${variable}_FILE`]?.trim();
  if (!file) return value || undefined;
  if (value) throw new Error('both are set. Keep one.');
  const text = readText(file);
  if (!text) throw new Error(`${file} is empty`);
  return text;
}

function readText(file: string): string {
  try {
    return readFileSync(file, 'utf8').trim();
  } catch (error) {
    throw new Error(`cannot read ${file} (${(error as NodeJS.ErrnoException).code})`);
  }
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message quotes the text.
    throw new Error('the file is not valid JSON');
  }
}
