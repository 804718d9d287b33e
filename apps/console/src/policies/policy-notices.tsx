import { ShieldAlert, ShieldCheck, ShieldOff } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import { isDenial, type PolicyCheck, type PolicyFinding, type Run } from '#contracts';
import { plural, printableLines } from '#printable';
import { policyPath } from '../paths.js';
import { Notice } from '../ui/notice.js';
import { ShowMore } from '../ui/states.js';
import { Code } from '../ui/text.js';
import { Time } from '../ui/time.js';

const FINDINGS_AT_ONCE = 10;

/** What the policies said of one round's plan, and who overrode that. */
export function PolicyNotices({ run, round, check }: { run: Run; round: number; check: PolicyCheck }): ReactNode {
  const denials = check.findings.filter(isDenial);
  const warnings = check.findings.filter((finding) => !isDenial(finding));
  const override = run.overrides?.find((each) => each.round === round);
  return (
    <>
      {override && (
        <Notice tone="warning" icon={ShieldOff}>
          <strong>
            Overridden <Time at={override.overriddenAt} /> by {override.actor}
          </strong>
          <p className="lines">{override.reason}</p>
        </Notice>
      )}
      {denials.length > 0 ? (
        <Notice tone={override ? 'warning' : 'danger'} icon={ShieldAlert}>
          <strong>{plural(denials.length, 'denial')} by policy</strong>
          <Findings findings={denials} />
          {run.denied && round === run.rounds && run.status === 'awaiting_approval' && (
            <p>Mend the configuration and start a new run, or ask an admin who is not its author to override.</p>
          )}
        </Notice>
      ) : (
        <Notice tone="info" icon={ShieldCheck}>
          Passed {check.policies.length === 1 ? 'policy' : 'policies'}{' '}
          {check.policies.map(({ name }) => name).join(', ')}.
        </Notice>
      )}
      {warnings.length > 0 && (
        <Notice tone="warning">
          <strong>{plural(warnings.length, 'warning')} from policy</strong>
          <Findings findings={warnings} />
        </Notice>
      )}
    </>
  );
}

function Findings({ findings }: { findings: PolicyFinding[] }): ReactNode {
  const [count, setCount] = useState(FINDINGS_AT_ONCE);
  return (
    <>
      <ul>
        {findings.slice(0, count).map(({ level, policy, rule, component, message }, index) => (
          <li key={index}>
            <p className="lines">
              {level === 'error' && 'The policy could not be evaluated: '}
              {printableLines(message.trimEnd()).join('\n')}
            </p>
            <p>
              <Link href={policyPath(policy)}>{policy}</Link> ·{' '}
              <Code>{[rule, component].filter(Boolean).join(' · ')}</Code>
            </p>
          </li>
        ))}
      </ul>
      {findings.length > count && <ShowMore left={findings.length - count} onClick={() => setCount(findings.length)} />}
    </>
  );
}
