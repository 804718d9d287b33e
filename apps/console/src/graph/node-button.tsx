import { memo, type ComponentProps, type ReactNode } from 'react';
import { printable } from '#printable';
import type { InFlight } from '../api/live-run.js';
import { Counts, StatusIcon, statusText, toneOf } from '../ui/status.js';
import { NODE, type PlacedNode } from './layout.js';
import { cutInTheMiddle, nameAndKeys, type ShownComponent } from './nodes.js';

type ShownStatus = ShownComponent['status'];

/** About as many characters as fit on a node's lines. */
const ROOM = { name: 20, keys: 25 };

/** A block of many instances takes the first of these that any of them has. */
const BY_URGENCY: ShownStatus[] = [
  'failed',
  'cancelled',
  'applying',
  'planning',
  'queued',
  'deferred',
  'waiting',
  'skipped',
  'planned',
  'applied',
  'unchanged',
];

const ACTION_VERBS: Record<string, string> = {
  create: 'Creating',
  read: 'Reading',
  update: 'Updating',
  replace: 'Replacing',
  delete: 'Destroying',
};

interface Props extends ComponentProps<'button'> {
  node: PlacedNode;
  inFlight: InFlight;
}

export function NodeButton({ node: { id, members, x, y }, inFlight, ...button }: Props): ReactNode {
  const [{ status } = { status: 'waiting' as const }] = tally(members);
  const only = members.length === 1 ? members[0] : undefined;
  return (
    <button
      {...button}
      className="node"
      data-tone={toneOf(status)}
      data-status={status}
      title={printable([id, only?.reason].filter(Boolean).join(': '))}
      style={{ left: x, top: y, ...NODE }}
    >
      <Label
        id={id}
        status={status}
        text={only ? progressText(only, inFlight) : tallyText(members)}
        counts={status === 'applying' ? undefined : only?.counts}
      />
    </button>
  );
}

interface LabelProps extends Pick<ShownComponent, 'status' | 'counts'> {
  id: string;
  text: string;
}

/** Memoised, since few of hundreds of nodes change at a time. */
const Label = memo(function Label({ id, status, text, counts }: LabelProps): ReactNode {
  const [name, keys] = nameAndKeys(id, ROOM.name);
  return (
    <>
      <StatusIcon status={status} />
      <span>
        <strong>{printable(name)}</strong>
        {keys && <small className="keys">{printable(cutInTheMiddle(keys, ROOM.keys))}</small>}{' '}
        <small>
          {text} {counts && <Counts counts={counts} brief />}
        </small>
      </span>
    </>
  );
});

function progressText({ component, status }: ShownComponent, inFlight: InFlight): string {
  const [step] = (status === 'applying' && inFlight.get(component)) || [];
  return step ? printable(`${ACTION_VERBS[step.action] ?? step.action} ${step.address}`) : statusText(status);
}

export function Tally({ members }: { members: ShownComponent[] }): ReactNode {
  return tally(members).map(({ status, count }) => (
    <span key={status} className="tally">
      <StatusIcon status={status} /> {count} {status}
    </span>
  ));
}

function tallyText(members: ShownComponent[]): string {
  return tally(members)
    .map(({ status, count }) => `${count} ${status}`)
    .join(', ');
}

function tally(members: ShownComponent[]): { status: ShownStatus; count: number }[] {
  const counted = BY_URGENCY.map((status) => ({
    status,
    count: members.filter((each) => each.status === status).length,
  }));
  return counted.filter(({ count }) => count > 0);
}
