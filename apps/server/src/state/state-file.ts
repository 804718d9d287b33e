import { z } from 'zod';
import { ProblemError } from '#contracts';
import { quoteString } from '#hcl';
import { parseProviderSource, type ProviderSlot } from '#stacks';

const Resource = z.object({
  module: z.string().optional(),
  mode: z.string(),
  type: z.string(),
  name: z.string(),
  provider: z.string().optional(),
  instances: z.array(
    z.looseObject({ index_key: z.union([z.string(), z.number()]).optional(), deposed: z.string().optional() }),
  ),
});

export const StateFile = z.object({
  version: z.literal(4),
  serial: z.int32().min(0),
  lineage: z.string(),
  resources: z.array(Resource).default([]),
});

/** For reading facts only: large numbers come out rounded, so the text is what gets stored. */
export type StateFile = z.infer<typeof StateFile>;

const GET_A_STATE = 'Get one with "terraform state pull".';
const PROVIDER_ADDRESS = /provider\["([^"]+)"\](?:\.([^.[]+))?$/;

export function readStateFile(text: string): StateFile {
  const { file } = parseStateFile(text);
  if (!file) throw new ProblemError('state_rejected', 'This is not a complete state file of format 4.');
  return file;
}

/** The error is for whoever sent the file, and quotes none of it. */
export function parseStateFile(text: string): { file?: StateFile; json?: unknown; error?: string } {
  let json: Record<string, unknown> | null;
  try {
    json = JSON.parse(text) as typeof json;
  } catch {
    return { error: `The state is ${text.trim() === '' ? 'empty' : 'not complete JSON'}. ${GET_A_STATE}` };
  }
  const { data: file, error } = StateFile.safeParse(json);
  if (file) return { file, json };
  if (json?.['encrypted_data']) return { error: 'The state is encrypted. "tofu state pull" prints it decrypted.' };
  if (json?.['format_version']) return { error: `This is the output of "show -json", not a state. ${GET_A_STATE}` };
  if (json?.['backend']) return { error: `This file holds a backend's settings, not a state. ${GET_A_STATE}` };
  const place = error.issues[0]?.path.join('.');
  return {
    error: `This is not a state file of format 4${place ? `: "${place}" is missing or wrong` : ''}. ${GET_A_STATE}`,
  };
}

export function managedAddresses({ resources }: StateFile): string[] {
  return resources.flatMap(({ module, mode, type, name, instances }) => {
    const block = `${module ? `${module}.` : ''}${type}.${name}`;
    const keys = instances.filter(({ deposed }) => mode === 'managed' && !deposed).map(({ index_key: key }) => key);
    return keys.map((key) =>
      key === undefined ? block : `${block}[${typeof key === 'string' ? quoteString(key) : key}]`,
    );
  });
}

export function rootBlocksIn({ resources }: StateFile): string[] {
  return [
    ...new Set(
      resources.map(({ module = '', type, name }) => /^module\.[^.[]+/.exec(module)?.[0] ?? `${type}.${name}`),
    ),
  ];
}

export function countResources({ resources }: StateFile): number {
  return resources.reduce((count, { mode, instances }) => count + (mode === 'managed' ? instances.length : 0), 0);
}

export function providersIn({ resources }: StateFile): ProviderSlot[] {
  const addresses = new Set(resources.flatMap(({ mode, provider }) => (mode === 'managed' && provider) || []));
  return [...addresses].flatMap((address) => {
    const [, text = '', alias] = PROVIDER_ADDRESS.exec(address) ?? [];
    const source = parseProviderSource(text)?.source;
    return source ? [{ source, alias }] : [];
  });
}
