import { CircleCheck, Hourglass } from 'lucide-react';
import type { ReactNode } from 'react';
import { isFinal, type RoundPlan, type Run } from '#contracts';
import { omittedText, otherEffects } from '#diff';
import { usePlan } from '../api/queries.js';
import { PolicyNotices } from '../policies/policy-notices.js';
import { Notice } from '../ui/notice.js';
import { Section } from '../ui/page.js';
import { useParameter } from '../ui/parameters.js';
import { FilterChip, SearchBox } from '../ui/search.js';
import { Empty, Loaded } from '../ui/states.js';
import { Counts } from '../ui/status.js';
import { Time } from '../ui/time.js';
import { PlanContents } from './plan-contents.js';

export function Plan({ run }: { run: Run }): ReactNode {
  const [asked, setRound] = useParameter('round');
  const rounds = Array.from({ length: run.rounds }, (_, index) => index + 1);
  const round = rounds.find((each) => String(each) === asked) ?? run.rounds;
  const query = usePlan(run, round);
  const effects = query.data ? otherEffects(query.data) : [];
  const omitted = query.data && omittedText(query.data);
  const tools = (
    <>
      {query.data && <Counts counts={query.data.counts} />}
      {rounds.length > 1 && (
        <fieldset className="segments" aria-label="Round">
          {rounds.map((each) => (
            <label key={each}>
              <input
                type="radio"
                name="round"
                checked={each === round}
                onChange={() => setRound(each === run.rounds ? '' : String(each))}
              />
              Round {each}
            </label>
          ))}
        </fieldset>
      )}
      <FilterChip parameter="component" />
      {query.data && <SearchBox label="Filter changes" parameter="filter" />}
    </>
  );
  return (
    <Section title={run.mode === 'drift' ? 'Findings' : 'Changes'} tools={tools}>
      <Approved run={run} round={round} />
      {query.data?.policy && (
        <PolicyNotices key={`policy ${round}`} run={run} round={round} check={query.data.policy} />
      )}
      {effects.length > 0 && <p>Besides changes to resources: {effects.join(', ')}.</p>}
      {omitted && <p>This plan did not look at {omitted}.</p>}
      {round < run.rounds && run.status === 'awaiting_approval' && (
        <Notice tone="warning">This is an earlier round. Round {run.rounds} is the one that waits for approval.</Notice>
      )}
      <Loaded query={query}>
        {(plan) => {
          if (!plan) return <NoPlan run={run} />;
          if (!isEmpty(plan)) return <PlanContents key={round} run={run} plan={plan} />;
          return (
            <Empty title={run.mode === 'drift' ? 'No drift' : 'No changes'} icon={CircleCheck}>
              {run.mode === 'push' ? 'A push only stores a state.' : 'There is nothing to apply.'}
            </Empty>
          );
        }}
      </Loaded>
    </Section>
  );
}

function isEmpty({ changed, deferred, components }: RoundPlan): boolean {
  return !changed && deferred.length === 0 && components.every(({ drift }) => drift.length === 0);
}

function Approved({ run, round }: { run: Run; round: number }): ReactNode {
  const approval = run.approvals.find((each) => each.round === round);
  if (!approval?.approver && !approval?.comment) return null;
  const { approver, approvedAt, comment } = approval;
  return (
    <Notice tone="info" icon={CircleCheck}>
      Approved <Time at={approvedAt} />
      {approver && ` by ${approver}`}
      {comment && <p className="lines">{comment}</p>}
    </Notice>
  );
}

function NoPlan({ run: { status } }: { run: Run }): ReactNode {
  if (isFinal(status))
    return (
      <Empty title="No plan">The run ended before its plan was complete. Its jobs' logs tell how far it got.</Empty>
    );
  return (
    <Empty title={status === 'queued' ? 'Queued' : 'Planning'} icon={Hourglass}>
      The changes appear here once every component is planned.
    </Empty>
  );
}
