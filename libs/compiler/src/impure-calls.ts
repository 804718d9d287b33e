import type { NamedValue } from '#contracts';
import { type Expression, quoteString } from '#hcl';
import type { Bindings } from './bindings.js';
import { Blocked } from './blocked.js';
import { type Edit, isWithin } from './code.js';
import { callsOf, expressionId } from './expressions.js';
import type { ApplyMoment, EphemeralSink, ExpressionWriter, Facts } from './facts.js';
import { nameLoopKeys } from './loop-keys.js';
import type { Place } from './scope.js';
import type { UpstreamUse } from './upstream.js';

/*
 * Each job evaluates its own copy of an expression, so a function that gives a new result at each call would give each
 * reader another. Such calls are rewritten to depend only on values that are fixed for the run.
 */

/** Stands in for the address of a component: the moment's values arrive late, as unknown outputs do. */
const MOMENT = 'the apply';

export function readsMoment({ component }: UpstreamUse): boolean {
  return component === MOMENT;
}

export function momentValue(moment: ApplyMoment, { output }: UpstreamUse): NamedValue {
  return { ...output, value: { kind: 'string', value: output.name === 'time' ? moment.time : moment.seed } };
}

export function planTimeEdits(expression: Expression, { pinned }: Facts): Edit[] {
  return bareCalls(expression, 'plantimestamp').map((span) => ({ span, text: quoteString(pinned.planTime) }));
}

/** `timestamp()` and `uuid()` stay unknown until the apply, as they are in the engines. */
export function applyTimeEdits(
  { program, purpose }: ExpressionWriter,
  bindings: Bindings,
  expression: Expression,
  place: Place,
): Edit[] {
  const late = (name: keyof ApplyMoment): string => {
    const output = { name, value: { kind: 'unknown', type: 'string' }, sensitive: false } as const;
    bindings.set([], `stackd_${name}`, program.upstream({ component: MOMENT, output, followsApply: false }));
    return `stackd_${name}`;
  };
  const uuids = seededCalls(bareCalls(expression, 'uuid'), purpose.ephemeral);
  const keys = nameLoopKeys(expression, uuids);
  return [
    ...bareCalls(expression, 'timestamp').map((span) => ({ span, text: late('time') })),
    ...uuids.map((call) => {
      const evaluation = [quoteString(expressionId(call, homeOf(call, place))), ...keys.around(call)];
      return { span: call, text: `uuidv5(${late('seed')}, jsonencode([${evaluation.join(', ')}]))` };
    }),
    ...keys.edits,
  ];
}

/** The seed is stored, so no ephemeral value may follow from it. A call that one job alone reads needs no seed. */
function seededCalls(calls: Expression[], sink: EphemeralSink | undefined): Expression[] {
  if (!sink) return calls;
  const { label, ownInputs } = sink;
  const shared = calls.find((call) => !ownInputs || !isWithin(call, ownInputs));
  if (!shared) return [];
  const detail = `This call has one result for all components, which takes a seed that is stored with the run. But it reaches ${label}, which is ephemeral and must not be stored. Call uuid() in the inputs of the one component that needs it. If the result is no secret, pass it through a stack's variable that is not ephemeral.`;
  throw Blocked.at(shared, 'Shared uuid() in an ephemeral value', detail);
}

/** A call with arguments is left for the engine to refuse. */
function bareCalls(expression: Expression, name: string): Expression[] {
  return callsOf(expression, [name]).filter((call) => call.arguments.length === 0);
}

/** An input may be a member of a local value, which is the same for every instance that reads it. */
function homeOf(call: Expression, place: Place): Place {
  if (place === 'deployment') return place;
  const { scope } = place;
  return [...scope.declarations.locals.values()].some((local) => isWithin(call, local)) ? { scope } : place;
}
