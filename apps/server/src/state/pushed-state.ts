import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { parse, stringify } from 'lossless-json';
import { ProblemError } from '#contracts';
import { canonicalAddress } from '#planner';
import { checkPushedState, providerWithoutKey } from './push-schema.js';
import { parseStateFile } from './state-file.js';

interface Resource {
  module?: string;
  mode: string;
  provider?: string;
  instances: { provider?: string; dependencies?: string[] }[];
}

interface LosslessState {
  lineage: string;
  resources?: Resource[];
}

/** Leaves only managed resources. No provider upgrades outputs or data sources, and the first plan reads them anew. */
export function adoptableState(file: string, module: string | undefined): string {
  const text = file.replace(/^\uFEFF/, '');
  const state = readPushed(text);
  const whole = { lineage: state.lineage, resources: managedIn(state).map(withOneProvider) };
  const { lineage, resources } = module === undefined ? whole : partOf(whole, module);
  return write({ ...state, lineage, resources, outputs: {}, check_results: null });
}

export function withSerial(text: string, serial: number): string {
  return write({ ...(parse(text) as object), serial });
}

export function sameResources(a: string, b: string): boolean {
  const [first, second] = [a, b].map((text) => managedIn(parse(text) as LosslessState));
  return isDeepStrictEqual(first, second);
}

function readPushed(text: string): LosslessState {
  const { json, error } = parseStateFile(text);
  if (error) throw new ProblemError('invalid_state', error);
  checkPushedState(json);
  try {
    return parse(text) as LosslessState;
  } catch {
    throw new ProblemError('invalid_state', 'The state repeats a key within one object, or is nested too deeply.');
  }
}

function managedIn({ resources = [] }: LosslessState): Resource[] {
  return resources.filter(({ mode }) => mode === 'managed');
}

/** For a provider with `for_each`, OpenTofu records one with each instance. Terraform would pass over such a resource. */
function withOneProvider(resource: Resource): Resource {
  const provider = resource.instances[0]?.provider;
  if (provider === undefined) return resource;
  const instances = resource.instances.map((instance) => ({ ...instance, provider: undefined }));
  return { ...resource, provider: providerWithoutKey(provider), instances };
}

/** What one instance of a child module would have in its state if it were the root. */
function partOf(state: LosslessState, module: string): Required<LosslessState> {
  const wanted = canonicalAddress(module) ?? module;
  const modules = [...new Set(managedIn(state).flatMap((each) => each.module ?? []))];
  const relative = new Map(modules.map((each) => [each, within(wanted, canonicalAddress(each) ?? each)]));
  // Dependencies and provider configurations name a module's block, without keys.
  const block = wanted.replace(/\[(?:\d+|"(?:[^"\\]|\\.)*")\]/g, '');
  const resources = managedIn(state).flatMap(({ module: own, ...resource }): Resource[] => {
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

function write(state: object): string {
  return `${stringify(state, undefined, 2)}\n`;
}
