import { memo, type ReactNode } from 'react';
import type { ResourceChange, ResourceOutcome } from '#contracts';
import { reasonText, showsAttributes } from '#diff';
import { quoted } from '#printable';
import { OutcomeBadge } from '../ui/status.js';
import { Card } from './card.js';
import { driftBadgeOf, badgeOf, forcingPaths } from './changes.js';
import { DiffView } from './diff-view.js';

interface Props {
  component: string;
  change: ResourceChange;
  isDrift: boolean;
  outcome?: ResourceOutcome;
}

export const ResourceCard = memo(function ResourceCard({ component, change, isDrift, outcome }: Props): ReactNode {
  const { title, tone, note } = isDrift ? driftBadgeOf(change) : badgeOf(change);
  const notes = [...notesOn(change), note].filter(Boolean).join(' ');
  return (
    <Card
      tone={tone}
      badge={title}
      name={change.address}
      component={component}
      why={notes}
      outcome={outcome && <OutcomeBadge resource={outcome} />}
    >
      {showsAttributes(change) && <DiffView diff={change.diff} showUnchanged={change.importing !== undefined} />}
    </Card>
  );
});

function notesOn({ reason, diff, movedFrom, importing, deposed }: ResourceChange): (string | undefined)[] {
  const forcing = reason === 'replace_because_cannot_update' ? [...new Set(forcingPaths(diff))] : [];
  const why =
    forcing.length > 0 ? `because ${forcing.join(', ')} cannot be changed in place` : reason && reasonText(reason);
  return [
    why && `${why.charAt(0).toUpperCase()}${why.slice(1)}.`,
    deposed && `This is deposed object ${deposed}, left by an earlier replacement.`,
    movedFrom && `Moved from ${movedFrom}.`,
    importing && (importing.id === undefined ? 'Imported.' : `Imported from ${quoted(importing.id)}.`),
  ];
}
