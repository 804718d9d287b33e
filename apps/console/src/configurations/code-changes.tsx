import { useQuery } from '@tanstack/react-query';
import { Lock } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { Link } from 'wouter';
import { describeSourceChange, type ConfigurationDiff, type ConfigurationName } from '#contracts';
import { UNTIL_LOADED } from '../api/cache.js';
import { api } from '../api/client.js';
import { configurationPath } from '../paths.js';
import { useViewer } from '../session/permissions.js';
import { Notice } from '../ui/notice.js';
import { Section } from '../ui/page.js';
import { Empty, Loaded } from '../ui/states.js';
import { Code } from '../ui/text.js';
import { DownloadButton } from './download-button.js';
import { FileDiffs } from './file-diffs.js';

interface Props {
  name: ConfigurationName;
  deployment: string;
  tools?: ReactNode;
}

/** A configuration's diff against the one that the deployment last applied. */
export function CodeChanges({ name, deployment, tools }: Props): ReactNode {
  const mayRead = useViewer().may('approve', name.stack, deployment);
  // Each request is audited, so it is made once for each visit.
  const query = useQuery({
    queryKey: ['configuration', name, 'diff', deployment],
    queryFn: () => api.configurations.diff(name, deployment),
    enabled: mayRead,
    staleTime: 'static',
    gcTime: 0,
    ...UNTIL_LOADED,
  });
  if (!mayRead) {
    return (
      <Empty title="Reading the code takes the approve role" icon={Lock}>
        Deployment files may hold secrets.
      </Empty>
    );
  }
  return (
    <Section
      title="Code changes"
      tools={
        <>
          {tools}
          <DownloadButton name={name} />
        </>
      }
    >
      <Loaded query={query}>{(diff) => <Changes stack={name.stack} diff={diff} />}</Loaded>
    </Section>
  );
}

function Changes({ stack, diff }: { stack: string; diff: ConfigurationDiff }): ReactNode {
  const { configurationId, deployment, baseId, files, sources, complete } = diff;
  const linkTo = (id: string): ReactNode => (
    <Link href={configurationPath({ stack, id }, deployment)}>
      <Code>{id}</Code>
    </Link>
  );
  return (
    <div className="code-changes">
      <p className="muted">
        {baseId ? (
          <>
            From {linkTo(baseId)}, which {deployment} last applied, to {linkTo(configurationId)}.
          </>
        ) : (
          <>
            Deployment {deployment} has no applied configuration, so all of {linkTo(configurationId)} is new.
          </>
        )}
      </p>
      {!complete && <Notice tone="warning">This diff is incomplete. Download the files to read the rest.</Notice>}
      {complete && files.length + sources.length === 0 && (
        <Empty title="No file differs">Its remote sources are the same too.</Empty>
      )}
      <FileDiffs changes={diff} />
      {sources.map((source) => (
        <Fragment key={`${source.before?.id} ${source.after?.id}`}>
          <h3 className="row">
            <span>
              Remote source <Code>{describeSourceChange(source)}</Code>
            </span>
            {source.after && <DownloadButton name={{ stack, id: configurationId }} source={source.after.id} />}
          </h3>
          <FileDiffs changes={source} />
        </Fragment>
      ))}
    </div>
  );
}
