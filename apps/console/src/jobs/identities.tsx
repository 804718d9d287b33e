import { KeyRound } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Job, JobIdentity } from '#contracts';
import { printableJson } from '#printable';
import { Facts } from '../ui/page.js';
import { Code } from '../ui/text.js';
import { ExactTime } from '../ui/time.js';

export function Identities({ job }: { job: Job }): ReactNode {
  if (job.identities.length > 0) return job.identities.map((each, index) => <Identity key={index} {...each} />);
  return <p className="muted">This job {job.finishedAt ? 'was given no' : 'has not been given an'} identity token.</p>;
}

function Identity({ name, claims }: JobIdentity): ReactNode {
  const { sub, aud, exp } = claims;
  const facts = {
    Subject: <Code>{String(sub)}</Code>,
    Audience: <Code>{[aud].flat().join(', ')}</Code>,
    Expiry: typeof exp === 'number' && <ExactTime at={new Date(exp * 1000).toISOString()} />,
  };
  return (
    <div className="card padded identity">
      <h3>
        <KeyRound aria-hidden /> Identity <Code>{name}</Code>
      </h3>
      <Facts facts={facts} />
      <details>
        <summary>All claims</summary>
        <pre>{printableJson(JSON.stringify(claims, undefined, 2))}</pre>
      </details>
    </div>
  );
}
