import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { ConfigurationName, ConfigurationSummary } from '#contracts';
import { UNTIL_LOADED } from '../api/cache.js';
import { api } from '../api/client.js';
import { CodeChanges } from '../configurations/code-changes.js';
import { DownloadButton } from '../configurations/download-button.js';
import { PromoteButton } from '../configurations/promote-button.js';
import { stackPath } from '../paths.js';
import { useViewer } from '../session/permissions.js';
import { Facts, Page, Section } from '../ui/page.js';
import { useParameter } from '../ui/parameters.js';
import { Loaded } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { Code } from '../ui/text.js';
import { ExactTime } from '../ui/time.js';

export function ConfigurationPage({ name }: { name: ConfigurationName }): ReactNode {
  const query = useQuery({
    queryKey: ['configuration', name],
    queryFn: () => api.configurations.get(name),
    ...UNTIL_LOADED,
  });
  const trail = [
    { title: 'Stacks', path: '/stacks' },
    { title: name.stack, path: stackPath(name.stack) },
  ];
  return (
    <Page title="Configuration" trail={trail} summary={<Code>{name.id}</Code>}>
      <Loaded query={query}>{(configuration) => <Contents configuration={configuration} />}</Loaded>
    </Page>
  );
}

function Contents({ configuration }: { configuration: ConfigurationSummary }): ReactNode {
  const { id, stack, directory, deployments, appliedTo, sources, author, speculative, createdAt } = configuration;
  const name = { stack, id };
  const mayDownload = useViewer().mayWithin('approve', stack);
  const [chosen, choose] = useParameter('deployment');
  const deployment = chosen || deployments[0];
  const facts = {
    Author: author,
    Uploaded: <ExactTime at={createdAt} />,
    'Last applied to': appliedTo.join(', '),
    "The stack's folder": directory !== '.' && <Code>{directory}</Code>,
    Speculative: speculative && 'Its author could only plan, so it is never applied',
    "Its author's role was for": configuration.authorDeployments?.join(', '),
  };
  const choice = (
    <select aria-label="Deployment" value={deployment} onChange={({ target }) => choose(target.value)}>
      {[...new Set([...deployments, deployment])].map((each) => (
        <option key={each} value={each}>
          {each}
        </option>
      ))}
    </select>
  );
  return (
    <>
      <div className="card padded">
        <Facts facts={facts} />
      </div>
      {sources.length > 0 && (
        <Section title="Remote sources">
          <Table
            label="Remote sources"
            rows={sources}
            keyOf={(source) => source.id}
            columns={{
              Source: ({ label }) => <Code>{label}</Code>,
              Actions: mayDownload && ((source) => <DownloadButton name={name} source={source.id} />),
            }}
          />
        </Section>
      )}
      {deployment ? (
        <CodeChanges
          name={name}
          deployment={deployment}
          tools={
            <>
              {choice}
              <PromoteButton configuration={configuration} deployment={deployment} />
            </>
          }
        />
      ) : (
        mayDownload && (
          <Section title="Code" tools={<DownloadButton name={name} />}>
            <p className="muted">It declares no deployment to compare it with.</p>
          </Section>
        )
      )}
    </>
  );
}
