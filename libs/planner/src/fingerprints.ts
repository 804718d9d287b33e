import {
  compileComponent,
  type EphemeralSource,
  type Facts,
  type Instance,
  UPSTREAM_FILE,
  type UpstreamUse,
} from '#compiler';
import { canonicalText, hasUnknown, parseNative, textOf, type Value } from '#hcl';
import { parseProviderSource } from '#stacks';
import { digestOf, FileDigests } from './file-digests.js';
import { type Reach, reachOfExpression, reachOfModule, reachOfTexts } from './file-reach.js';
import { type ChangeTracking, jobKey, type RoundJobs, type RunSetting, type Step } from './model.js';

/*
 * A fingerprint is a digest of all that decides an instance's plan, but for its state and the world outside. It is made
 * in two steps, since upstream outputs may be known only after the apply. No ephemeral value goes into it.
 */

export interface Draft {
  readonly digest: string;
  /** The upstream outputs that complete it. */
  readonly uses: readonly UpstreamUse[];
}

/** An ephemeral value could be any path. */
const ANY_STRING: Reach = { ...reachOfTexts([]), traits: new Set(['any-data', 'absolute-path']) };

export class Fingerprints {
  readonly #files: FileDigests;
  readonly #pinned: Reach;
  readonly #lockEntries: ReadonlyMap<string | undefined, string>;

  constructor(
    run: RunSetting,
    private readonly tracking: ChangeTracking,
  ) {
    const { stores, upstreams } = run.pinned;
    const values = [
      ...stores.flatMap(({ stable }) => stable.map(([, value]) => value)),
      ...upstreams.flatMap(({ outputs }) => outputs.map(({ value }) => value)),
    ];
    this.#pinned = reachOfTexts(values.flatMap(stringsIn));
    this.#files = FileDigests.of(tracking.sources, run.configuration);
    this.#lockEntries = lockEntriesIn(run.configuration.lockFile ?? '');
  }

  /** Undefined if the instance must always be planned. No output of `facts` may be pending, which changes the code. */
  draft(facts: Facts, instance: Instance, dependencies: Iterable<string>): Draft | undefined {
    const { rootModule, ephemeral, uses, reached } = compileComponent(facts, {
      instance,
      mode: 'normal',
      stateProviders: [],
    });
    const keys = instance.address.flatMap(({ key }) => key ?? []);
    const files = this.#files.readBy(reached.modules, [
      ...[...reached.modules].map(reachOfModule),
      ...[...reached.expressions].map(([expression, folder]) => reachOfExpression(expression, folder)),
      reachOfTexts([...keys, ...uses.flatMap(({ output }) => stringsIn(output.value))]),
      this.#pinned,
      ...(ephemeral.some(({ source }) => source.kind === 'store' || source.kind === 'input') ? [ANY_STRING] : []),
    ]);
    if (!files) return undefined;

    const digest = digestOf([
      instance.address,
      [...dependencies],
      rootModule.files.filter(({ path }) => path !== UPSTREAM_FILE),
      uses.map(({ component, output }) => [component, output.name]),
      rootModule.modules,
      rootModule.packages,
      rootModule.providers.map(({ source, constraints }) => [source, constraints, this.#packageOf(source)]),
      ephemeral.map(({ source }) => [source, this.#revisionOf(source)]),
      files,
      this.tracking.environment.settings,
    ]);
    return { digest, uses };
  }

  /** What chooses a provider's package: the stack's lock file, or else the workers. */
  #packageOf(source: string): string {
    const entry = this.#lockEntries.get(parseProviderSource(source)?.source) ?? this.#lockEntries.get(undefined);
    return entry ?? this.tracking.environment.workerProviders;
  }

  #revisionOf(source: EphemeralSource): string | undefined {
    if (source.kind !== 'store') return undefined;
    const revisions = this.tracking.environment.variables;
    return revisions.find(({ store, key }) => store === source.store && key === source.key)?.revision;
  }
}

/** Undefined unless every value is known. */
export function fingerprintOf({ digest, uses }: Draft): string | undefined {
  if (uses.some(({ output }) => hasUnknown(output.value))) return undefined;
  const values = uses.map(({ component, output: { name, sensitive, value } }) =>
    JSON.stringify([component, name, sensitive, canonicalText(value)]),
  );
  return digestOf([digest, [...new Set(values)].sort()]);
}

/** By component, for the steps that are done: what each was applied with, or found unchanged with. */
export function appliedFingerprints(done: readonly Step[], jobs: RoundJobs): Map<string, string> {
  const asApplied = (use: UpstreamUse): UpstreamUse => {
    const result = jobs.get(jobKey('apply', use.component))?.result;
    const output = result?.outcome === 'applied' && result.outputs.find(({ name }) => name === use.output.name);
    return output ? { ...use, output } : use;
  };
  return new Map(
    done.flatMap(({ component, action }) => {
      const { spec, result } = jobs.get(jobKey('plan', component)) ?? {};
      if (spec?.kind !== 'plan' || !spec.draft || result?.outcome !== 'planned') return [];
      // Such outputs are not stored.
      if (action === 'keep' && result.outputs.some(({ value }) => hasUnknown(value))) return [];
      const uses = action === 'apply' ? spec.compiled.uses.map(asApplied) : spec.compiled.uses;
      const fingerprint = fingerprintOf({ digest: spec.draft, uses });
      return fingerprint ? [[component, fingerprint] as const] : [];
    }),
  );
}

/** The components whose plans found drift, or found changes or an error that their fingerprints do not account for. */
export function disprovedFingerprints(jobs: RoundJobs, recorded: (component: string) => string | undefined): string[] {
  return [...jobs.values()].flatMap(({ spec, result }) => {
    if (spec.kind !== 'plan' || !result) return [];
    const isPlanned = result.outcome === 'planned';
    if (isPlanned && result.view.drift.length > 0) return [spec.component];
    if (isPlanned && !result.changed) return [];
    const fingerprint = recorded(spec.component);
    if (!fingerprint) return [];
    if (spec.mode !== 'normal') return isPlanned ? [] : [spec.component];
    return spec.draft && fingerprintOf({ digest: spec.draft, uses: spec.compiled.uses }) === fingerprint
      ? [spec.component]
      : [];
  });
}

/** By provider. A file that does not parse is one entry, for every provider. */
function lockEntriesIn(text: string): Map<string | undefined, string> {
  const { body } = parseNative(text, '.terraform.lock.hcl');
  if (!body) return new Map([[undefined, text]]);
  const entries = new Map<string | undefined, string>();
  for (const block of body.blocks) {
    // Either engine's registry may have an entry.
    const source = parseProviderSource(block.labels[0] ?? '')?.source;
    entries.set(source, (entries.get(source) ?? '') + textOf(block));
  }
  return entries;
}

function stringsIn(value: Value): string[] {
  if ('items' in value) return value.items.flatMap(stringsIn);
  if ('entries' in value) return value.entries.flatMap(([key, item]) => [key, ...stringsIn(item)]);
  return value.kind === 'string' ? [value.value] : [];
}
