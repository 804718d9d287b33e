import { decode } from '@msgpack/msgpack';
import semver from 'semver';
import type { EngineRelease } from '#contracts';
import type { Type, Value } from '#hcl';
import {
  CREATE_THEN_DELETE,
  DELETE,
  DELETE_THEN_CREATE,
  FORGET,
  NO_OP,
  type PlanArchive,
  type StoredChange,
  type StoredPath,
  type StoredResource,
} from './archive.js';
import { decodeValue } from './cty.js';
import { readInstanceAddress } from './instance-address.js';
import { knownJson, sensitiveMask, unknownMask } from './masks.js';
import type { JsonChange, JsonPlan, JsonResourceChange } from './plan-json.js';
import { builtInSchemaOf, type MarkedPath, providerIn, type Schemas } from './resource-schema.js';
import { writeOnlyNames } from './write-only.js';

/** A later release may mark values in ways that this file does not know. Compare it with `show` before adding it. */
const COMPARED_RELEASES = { terraform: '1.11 - 1.15', opentofu: '1.11' };

const REFRESH_ONLY = 2;

/** By their numbers in the plan, with the places of the two sides among its values. */
const ACTIONS: Record<number, { actions: string[]; before?: number; after?: number }> = {
  [NO_OP]: { actions: ['no-op'], before: 0, after: 0 },
  1: { actions: ['create'], after: 0 },
  2: { actions: ['read'], before: 0, after: 1 },
  3: { actions: ['update'], before: 0, after: 1 },
  [DELETE]: { actions: ['delete'], before: 0 },
  [DELETE_THEN_CREATE]: { actions: ['delete', 'create'], before: 0, after: 1 },
  [CREATE_THEN_DELETE]: { actions: ['create', 'delete'], before: 0, after: 1 },
  [FORGET]: { actions: ['forget'], before: 0 },
};

const REASONS: Record<number, string> = {
  1: 'replace_because_tainted',
  2: 'replace_by_request',
  3: 'replace_because_cannot_update',
  4: 'delete_because_no_resource_config',
  5: 'delete_because_wrong_repetition',
  6: 'delete_because_count_index',
  7: 'delete_because_each_key',
  8: 'delete_because_no_module',
  9: 'replace_by_triggers',
  10: 'read_because_config_unknown',
  11: 'read_because_dependency_pending',
  12: 'delete_because_no_move_target',
  13: 'read_because_check_nested',
};

const NULL: Value = { kind: 'null', type: 'dynamic' };

/** Gives what `show -json` would, without starting the engine. Throws if the engine has to be asked. */
export function readChanges(archive: PlanArchive, { name, version }: EngineRelease, schemas: Schemas): JsonPlan {
  if (!semver.satisfies(version, COMPARED_RELEASES[name])) throw new Error(`${name} ${version} is too new.`);
  const { mode, resources, drift, outputs, invocations } = archive.plan;
  if (archive.unrecognized[0]) unknown(archive.unrecognized[0]);
  if (invocations.length > 0) unknown('schema of an action');
  const changes = listed(resources, schemas);
  for (const argument of new Set(changes.flatMap((each) => writeOnlyNames(each, schemas)))) {
    if (archive.configurationMentions(argument)) throw new Error(`The write-only argument ${argument} may be set.`);
  }
  const drifted = drift.filter(({ change }) => mode === REFRESH_ONLY || change.action !== NO_OP);
  return {
    resource_changes: changes.length > 0 ? changes : undefined,
    resource_drift: listed(drifted, schemas),
    output_changes: Object.fromEntries(
      outputs.map((each) => [each.name, changeOf(each.change, 'dynamic', each.sensitive ? [[]] : [])]),
    ),
  };
}

function listed(resources: StoredResource[], schemas: Schemas): JsonResourceChange[] {
  return resources
    .map((stored) => ({ stored, ...readInstanceAddress(stored.address) }))
    .filter(({ stored, mode }) => mode !== 'ephemeral' && !(mode === 'data' && stored.change.action === DELETE))
    .sort((a, b) => ((a.order === b.order ? a.stored.deposed < b.stored.deposed : a.order < b.order) ? -1 : 1))
    .map(({ stored, mode, type, name }) => {
      if (mode !== 'managed' && mode !== 'data') unknown(`mode ${mode}`);
      const kind = { provider: providerIn(stored.provider), mode, type };
      const schema = builtInSchemaOf(kind) ?? schemas.schemaOf(kind) ?? unknown(`schema of ${type}`);
      if (!schema.type) throw new Error('A collection in the schema has elements of no fixed type.');
      return {
        address: stored.address,
        provider_name: kind.provider,
        previous_address: stored.previousAddress || undefined,
        mode,
        type,
        name,
        deposed: stored.deposed || undefined,
        action_reason: stored.reason ? (REASONS[stored.reason] ?? unknown(`reason ${stored.reason}`)) : undefined,
        change: {
          ...changeOf(stored.change, schema.type, schema.sensitive),
          replace_paths: stored.replacePaths.map(stepsOf),
        },
      };
    });
}

function changeOf(stored: StoredChange, type: Type, sensitive: MarkedPath[]): JsonChange {
  const places = ACTIONS[stored.action] ?? unknown(`action ${stored.action}`);
  const valueAt = (place: number | undefined): Value =>
    place === undefined ? NULL : decodeValue((stored.values[place] ?? unknown('value')).msgpack, type);
  const [before, after] = [valueAt(places.before), valueAt(places.after)];
  return {
    actions: places.actions,
    before: knownJson(before),
    after: knownJson(after),
    after_unknown: unknownMask(after),
    before_sensitive: sensitiveMask(before, [...sensitive, ...stored.sensitiveBefore.map(stepsOf)]),
    after_sensitive: sensitiveMask(after, [...sensitive, ...stored.sensitiveAfter.map(stepsOf)]),
    importing: stored.importing ? { id: stored.importing.id || undefined } : undefined,
  };
}

function stepsOf({ steps }: StoredPath): string[] {
  return steps.map(({ attribute, key }) => {
    const step = key ? decode(key.msgpack) : attribute;
    return typeof step === 'string' || typeof step === 'number' ? String(step) : unknown('element that a path names');
  });
}

function unknown(what: string): never {
  throw new Error(`The ${what} is not known.`);
}
