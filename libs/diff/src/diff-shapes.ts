import type { Diff } from '#contracts';
import { align } from './align.js';
import { concealed, type Shape, shows } from './shape.js';

export interface DiffRules {
  /** Paths from here to the parts whose change forces a replacement. */
  replacePaths: string[][];
  /** Whether a null attribute means "not set", as it does in a resource. */
  nullIsUnset: boolean;
}

export function diffShapes(before: Shape | undefined, after: Shape | undefined, rules: DiffRules): Diff {
  // A value that becomes or stops being sensitive would otherwise be revealed by its other side.
  const hide = shows(before, 'sensitive') || shows(after, 'sensitive');
  const side = (shape?: Shape): Shape | undefined =>
    hide && shape && !shows(shape, 'null') ? concealed(shape) : shape;
  const diff = diffByKind(side(before), side(after), actionOf(before, after), rules);
  const forces = rules.replacePaths.some((path) => path.length === 0 || diff.kind === 'value' || diff.kind === 'swap');
  return forces ? { ...diff, forcesReplacement: true } : diff;
}

function actionOf(before: Shape | undefined, after: Shape | undefined): Diff['action'] {
  if (!before) return after ? 'create' : 'no-op';
  if (!after) return 'delete';
  const same = before.fingerprint === after.fingerprint && !after.unknown;
  return same && shows(before, 'sensitive') === shows(after, 'sensitive') ? 'no-op' : 'update';
}

function diffByKind(
  before: Shape | undefined,
  after: Shape | undefined,
  action: Diff['action'],
  rules: DiffRules,
): Diff {
  if (before && after && before.kind !== after.kind) {
    const whole = { ...rules, replacePaths: [] };
    return {
      kind: 'swap',
      action,
      before: diffShapes(before, undefined, whole),
      after: diffShapes(undefined, after, whole),
    };
  }
  switch ((before ?? after)?.kind) {
    case 'object':
      return { kind: 'object', action, entries: diffEntries(entriesOf(before), entriesOf(after), rules) };
    case 'list':
      return { kind: 'list', action, items: diffItems(itemsOf(before), itemsOf(after), rules) };
    default:
      return {
        kind: 'value',
        action,
        ...(before?.kind === 'value' && { before: before.shown }),
        ...(after?.kind === 'value' && { after: after.shown }),
      };
  }
}

function diffEntries(
  before: Map<string, Shape>,
  after: Map<string, Shape>,
  rules: DiffRules,
): { key: string; diff: Diff }[] {
  const set = (shape?: Shape): Shape | undefined => (rules.nullIsUnset && shows(shape, 'null') ? undefined : shape);
  return [...new Set([...before.keys(), ...after.keys()])].sort().flatMap((key) => {
    const [from, to] = [set(before.get(key)), set(after.get(key))];
    return from || to ? [{ key, diff: diffShapes(from, to, below(rules, key)) }] : [];
  });
}

function diffItems(before: Shape[], after: Shape[], rules: DiffRules): Diff[] {
  return align(before, after).map(([from, to]) =>
    diffShapes(before[from ?? -1], after[to ?? -1], below(rules, String(to ?? from))),
  );
}

function below(rules: DiffRules, step: string): DiffRules {
  return {
    ...rules,
    replacePaths: rules.replacePaths.filter(([first]) => first === step).map((path) => path.slice(1)),
  };
}

function entriesOf(shape: Shape | undefined): Map<string, Shape> {
  return shape?.kind === 'object' ? shape.entries : new Map();
}

function itemsOf(shape: Shape | undefined): Shape[] {
  return shape?.kind === 'list' ? shape.items : [];
}
