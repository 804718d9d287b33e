import { createHash } from 'node:crypto';
import type { z } from 'zod';
import { ProblemError } from '#contracts';
import { canonicalAddress } from '#planner';
import { managedResources, parseState, type State, StateOutline, type StateResource, writeState } from '#tfstate';
import { checkPushedState, providerWithoutKey } from './push-schema.js';

const GET_A_STATE = 'Get one with "terraform state pull".';

/** Leaves only managed resources. No provider upgrades outputs or data sources, and the first plan reads them anew. */
export function adoptableState(file: string, module: string | undefined): string {
  const text = file.replace(/^\uFEFF/, '');
  const state = readPushed(text);
  const whole = { ...state, resources: managedResources(state).map(withOneProvider), outputs: {}, check_results: null };
  return writeState(module === undefined ? whole : { ...whole, ...partOf(whole, module) });
}

function readPushed(text: string): State {
  const json = parseJson(text);
  const { error } = StateOutline.safeParse(json);
  if (error) throw new ProblemError('invalid_state', whyNoState(json, error));
  checkPushedState(json);
  try {
    return parseState(text);
  } catch {
    throw new ProblemError('invalid_state', 'The state repeats a key within one object, or is nested too deeply.');
  }
}

function parseJson(text: string): Record<string, unknown> | null {
  try {
    return JSON.parse(text) as Record<string, unknown> | null;
  } catch {
    throw new ProblemError(
      'invalid_state',
      `The state is ${text.trim() === '' ? 'empty' : 'not complete JSON'}. ${GET_A_STATE}`,
    );
  }
}

/** It quotes nothing of the file. */
function whyNoState(json: Record<string, unknown> | null, error: z.ZodError): string {
  if (json?.['encrypted_data']) return 'The state is encrypted. "tofu state pull" prints it decrypted.';
  if (json?.['format_version']) return `This is the output of "show -json", not a state. ${GET_A_STATE}`;
  if (json?.['backend']) return `This file holds a backend's settings, not a state. ${GET_A_STATE}`;
  const place = error.issues[0]?.path.join('.');
  return `This is not a state file of format 4${place ? `: "${place}" is missing or wrong` : ''}. ${GET_A_STATE}`;
}

/** For a provider with `for_each`, OpenTofu records one with each instance. Terraform would pass over such a resource. */
function withOneProvider(resource: StateResource): StateResource {
  const provider = resource.instances[0]?.provider;
  if (provider === undefined) return resource;
  const instances = resource.instances.map((instance) => ({ ...instance, provider: undefined }));
  return { ...resource, provider: providerWithoutKey(provider), instances };
}

/** What one instance of a child module would have in its state if it were the root. */
function partOf(state: State, module: string): Pick<State, 'lineage' | 'resources'> {
  const wanted = canonicalAddress(module) ?? module;
  const modules = [...new Set(managedResources(state).flatMap((each) => each.module ?? []))];
  const relative = new Map(modules.map((each) => [each, within(wanted, canonicalAddress(each) ?? each)]));
  // Dependencies and provider configurations name a module's block, without keys.
  const block = wanted.replace(/\[(?:\d+|"(?:[^"\\]|\\.)*")\]/g, '');
  const resources = managedResources(state).flatMap(({ module: own, ...resource }): StateResource[] => {
    const rest = relative.get(own ?? '');
    if (rest === undefined) return [];
    const provider = resource.provider && (within(block, resource.provider) ?? resource.provider);
    const instances = resource.instances.map(({ dependencies, ...instance }) => ({
      ...instance,
      dependencies: dependencies?.flatMap((address) => within(block, address) ?? []),
    }));
    return [{ module: rest || undefined, ...resource, provider, instances }];
  });
  if (resources.length > 0) return { lineage: lineageOfPart(state.lineage, wanted), resources };
  const known = modules.length > 0 ? `It has: ${modules.slice(0, 20).join(', ')}.` : 'It has no child modules.';
  throw new ProblemError('invalid_state', `The state has no resources in ${module}. ${known}`);
}

function within(module: string, address: string): string | undefined {
  return address === module ? '' : address.startsWith(`${module}.`) ? address.slice(module.length + 1) : undefined;
}

/** The same at every push, but not the root's own: pulled out again, the part must not pass for the whole. */
function lineageOfPart(lineage: string, module: string): string {
  const hash = createHash('sha256').update(`${lineage} ${module}`).digest('hex');
  return hash.replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
}
