import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Run, UsedProvider } from '#contracts';
import { configurationPath, runPath } from '../paths.js';
import { Facts, Section } from '../ui/page.js';
import { Table } from '../ui/table.js';
import { Code, engineTitle } from '../ui/text.js';
import { ExactTime } from '../ui/time.js';
import { startedBy } from './wording.js';

const TRUSTED_BY: Record<UsedProvider['trustedBy'], string> = {
  'stack-lock-file': "The stack's lock file",
  'operator-lock-file': "The operator's lock file",
  mirror: 'The mirror',
};

export function RunDetails({ run }: { run: Run }): ReactNode {
  const facts = {
    Run: <Code>{run.id}</Code>,
    Configuration: (
      <Link href={configurationPath({ stack: run.stack, id: run.configurationId }, run.deployment)}>
        <Code>{run.configurationId}</Code>
      </Link>
    ),
    Commit: run.commit && <Code>{run.commit}</Code>,
    'Uploaded by': run.uploader,
    'Rolls back': run.rollbackFrom && (
      <Link href={configurationPath({ stack: run.stack, id: run.rollbackFrom }, run.deployment)}>
        <Code>{run.rollbackFrom}</Code>
      </Link>
    ),
    Retries: run.retryOf && (
      <Link href={runPath(run.retryOf)}>
        <Code>{run.retryOf}</Code>
      </Link>
    ),
    'Started by': startedBy(run),
    Started: <ExactTime at={run.createdAt} />,
    Finished: run.finishedAt && <ExactTime at={run.finishedAt} />,
    Engine: run.engine && engineTitle(run.engine),
    Approval: run.autoApprove && 'Given in advance, for every round',
    Planned: run.changedOnly && 'Only the components whose code or inputs changed',
    'Asked to replace': run.replace.length > 0 && <Code>{run.replace.join(', ')}</Code>,
  };
  return (
    <>
      <div className="card padded">
        <Facts facts={facts} />
      </div>
      {run.providers.length > 0 && (
        <Section title="Providers">
          <Table
            label="Providers"
            rows={run.providers}
            keyOf={({ source, hash }) => source + hash}
            columns={{
              Provider: ({ source }) => <Code>{source}</Code>,
              Version: ({ version }) => version,
              'Trusted by': ({ trustedBy }) => TRUSTED_BY[trustedBy],
              Hash: ({ hash }) => <Code>{hash}</Code>,
            }}
          />
        </Section>
      )}
    </>
  );
}
