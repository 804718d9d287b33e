import { z } from 'zod';
import { ProblemError } from '#contracts';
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

const StateFile = z.object({
  version: z.literal(4),
  serial: z.int32().min(0),
  lineage: z.string(),
  resources: z.array(Resource).default([]),
});

/** For reading facts only: large numbers come out rounded, so the text is what gets stored. */
export type StateFile = z.infer<typeof StateFile>;

const PROVIDER_ADDRESS = /provider\["([^"]+)"\](?:\.([^.[]+))?$/;

export function readStateFile(text: string): StateFile {
  try {
    return StateFile.parse(JSON.parse(text));
  } catch {
    throw new ProblemError('state_rejected', 'This is not a complete state file of format 4.');
  }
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
