import { z } from 'zod';
import type { Diagnostic, ResourceEvent } from '#contracts';
import { plainAddress, withPlainAddresses } from './addresses.js';

const Position = z.object({ line: z.number(), column: z.number() });

const EngineDiagnostic = z.object({
  severity: z.enum(['error', 'warning']).catch('error'),
  summary: z.string(),
  detail: z.string().default(''),
  address: z.string().optional(),
  range: z.object({ filename: z.string(), start: Position, end: Position }).optional(),
  snippet: z
    .object({ values: z.array(z.object({ traversal: z.string(), statement: z.string() })).nullish() })
    .nullish(),
});

const Hook = z.object({
  resource: z.object({ addr: z.string() }).optional(),
  action: z.string().optional(),
  id_value: z.string().optional(),
  elapsed_seconds: z.number().optional(),
  provisioner: z.string().optional(),
  output: z.string().optional(),
});

/** One line of an engine's `-json` output. */
const EngineEvent = z.object({
  '@level': z.string(),
  '@message': z.string(),
  type: z.string().optional(),
  hook: Hook.optional().catch(undefined),
  diagnostic: EngineDiagnostic.optional().catch(undefined),
});
export type EngineEvent = z.infer<typeof EngineEvent>;

export function parseEvent(line: string): EngineEvent | undefined {
  if (!line.startsWith('{')) return undefined;
  try {
    return EngineEvent.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}

/** The rest of a cut event may hold values that are not meant for a log, so only its message is kept. */
export function parseCutEvent(start: string): EngineEvent | undefined {
  const [head] = /^\{"@level":"\w+","@message":"(?:[^"\\]|\\[^u]|\\u\w{4}){0,20000}/.exec(start) ?? [];
  return head === undefined ? undefined : parseEvent(`${head}"}`);
}

const STEPS: Record<string, ResourceEvent['step']> = {
  apply_start: 'started',
  apply_complete: 'finished',
  apply_errored: 'failed',
};

export function resourceEventOf({ type = '', hook }: EngineEvent): ResourceEvent | undefined {
  const step = STEPS[type];
  if (!step || !hook?.resource || !hook.action) return undefined;
  const { resource, action, id_value: id, elapsed_seconds: seconds } = hook;
  return { address: plainAddress(resource.addr), action, step, id, seconds };
}

const FORMULAIC =
  /^(version|planned_(change|action_invocation)|resource_drift|change_summary|ephemeral_(op|action)_\w+|apply_progress|(apply|refresh|provision)_(start|complete|errored)|action_(start|complete))$/;

/** Whether the event's message is the engine's fixed words around addresses, counts and at most a final `[id=…]`. */
export function hasFixedWording({ type = '' }: EngineEvent): boolean {
  return FORMULAIC.test(type);
}

/** The message of an event with fixed wording, with another id, or with none. */
export function withId({ hook, '@message': message }: EngineEvent, change: (id: string) => string | undefined): string {
  const start = hook?.resource?.addr.length ?? 0;
  const rest = message.slice(start).replace(/ \[(\w+)=(.*)\]$/s, (_, key: string, id: string) => {
    const changed = change(id);
    return changed === undefined ? '' : ` [${key}=${changed}]`;
  });
  return message.slice(0, start) + rest;
}

export function diagnosticOf({ diagnostic }: EngineEvent): Diagnostic | undefined {
  if (!diagnostic) return undefined;
  const { severity, summary, detail, address, range, snippet } = diagnostic;
  const values = (snippet?.values ?? []).map(({ traversal, statement }) => `${traversal} ${statement}`);
  return {
    severity,
    summary: withPlainAddresses(summary),
    detail: withPlainAddresses([detail, values.join('\n')].filter(Boolean).join('\n\n')),
    ...(range && { range }),
    ...(address && { resource: plainAddress(address) }),
  };
}
