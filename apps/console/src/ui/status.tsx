import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleHelp,
  CircleMinus,
  CirclePause,
  CircleX,
  ClipboardCheck,
  Hourglass,
  LoaderCircle,
  TriangleAlert,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { ChangeCounts, ChangeOutcome, ComponentStatus, JobStatus, ResourceOutcome, RunStatus } from '#contracts';
import { outcomeText } from '#diff';

export type Tone = 'neutral' | 'info' | 'success' | 'warning' | 'danger' | 'accent';
export type AnyStatus = RunStatus | ComponentStatus | JobStatus;

const STYLES: Record<AnyStatus, [Tone, LucideIcon]> = {
  queued: ['neutral', CircleDashed],
  waiting: ['neutral', CircleDashed],
  unchanged: ['neutral', CircleMinus],
  planning: ['info', LoaderCircle],
  approved: ['info', LoaderCircle],
  applying: ['info', LoaderCircle],
  running: ['info', LoaderCircle],
  planned: ['accent', ClipboardCheck],
  applied: ['success', CircleCheck],
  succeeded: ['success', CircleCheck],
  awaiting_approval: ['warning', CirclePause],
  deferred: ['warning', Hourglass],
  skipped: ['neutral', Ban],
  discarded: ['neutral', Ban],
  cancelled: ['neutral', Ban],
  stale: ['warning', Ban],
  failed: ['danger', CircleX],
};

export function toneOf(status: AnyStatus): Tone {
  return STYLES[status][0];
}

export function statusText(status: AnyStatus): string {
  return capitalised(status.replace('_', ' '));
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function Badge({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  return (
    <span className="badge" data-tone={tone}>
      {children}
    </span>
  );
}

export function StatusIcon({ status }: { status: AnyStatus }): ReactNode {
  const [tone, Icon] = STYLES[status];
  return <Icon aria-hidden data-tone={tone} className={Icon === LoaderCircle ? 'toned spin' : 'toned'} />;
}

export function Status({ status }: { status: AnyStatus }): ReactNode {
  return (
    <Badge tone={toneOf(status)}>
      <StatusIcon status={status} />
      {statusText(status)}
    </Badge>
  );
}

const OUTCOME_STYLES: Record<ChangeOutcome, [Tone, LucideIcon]> = {
  tainted: ['danger', TriangleAlert],
  failed: STYLES.failed,
  interrupted: ['warning', CirclePause],
  unknown: ['warning', CircleHelp],
  not_begun: STYLES.waiting,
  done: STYLES.applied,
};

export function OutcomeBadge({ resource }: { resource: ResourceOutcome }): ReactNode {
  const [tone, Icon] = OUTCOME_STYLES[resource.outcome];
  return (
    <Badge tone={tone}>
      <Icon aria-hidden />
      {capitalised(outcomeText(resource))}
    </Badge>
  );
}

const COUNTED: { key: keyof ChangeCounts; verb: string; sign: string; tone: Tone }[] = [
  { key: 'add', verb: 'add', sign: '+', tone: 'success' },
  { key: 'change', verb: 'change', sign: '~', tone: 'warning' },
  { key: 'remove', verb: 'destroy', sign: '−', tone: 'danger' },
  { key: 'import', verb: 'import', sign: '↓', tone: 'info' },
  { key: 'move', verb: 'move', sign: '→', tone: 'info' },
  { key: 'forget', verb: 'forget', sign: '⊘', tone: 'danger' },
];

export function countsText(counts: ChangeCounts): string {
  return COUNTED.flatMap(({ key, verb }) => (counts[key] > 0 ? [`${counts[key]} to ${verb}`] : [])).join(', ');
}

export function Counts({ counts, brief }: { counts: ChangeCounts; brief?: boolean }): ReactNode {
  return (
    <span className="counts" title={brief ? countsText(counts) : undefined}>
      {COUNTED.filter(({ key }) => counts[key] > 0).map(({ key, verb, sign, tone }) => (
        <span key={key} className="toned" data-tone={tone}>
          {brief ? sign + counts[key] : `${counts[key]} to ${verb}`}{' '}
        </span>
      ))}
    </span>
  );
}
