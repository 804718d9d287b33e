import { ShieldOff } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Run } from '#contracts';
import { api } from '../api/client.js';
import { useViewer } from '../session/permissions.js';
import { Confirmation } from '../ui/confirmation.js';

export function OverrideButton({ run }: { run: Run }): ReactNode {
  const { actor, may } = useViewer();
  // The dialog keeps the round that it was opened on, so that nobody overrides a later round unseen.
  const [round, setRound] = useState<number>();
  const isOffered =
    run.denied &&
    run.status === 'awaiting_approval' &&
    may('admin', run.stack, run.deployment) &&
    actor !== run.author &&
    actor !== run.uploader;
  return (
    <>
      {isOffered && (
        <button className="button" onClick={() => setRound(run.rounds)}>
          <ShieldOff aria-hidden /> Override
        </button>
      )}
      {round !== undefined && (
        <Confirmation
          title="Override the policy's denial"
          verb="Override denial"
          isDangerous
          asksFor="reason"
          act={(reason) => api.policies.override(run.id, { round, reason })}
          onClose={() => setRound(undefined)}
        >
          <p>This plan can then be approved and applied as it is. Your reason goes into the audit log.</p>
        </Confirmation>
      )}
    </>
  );
}
