import { useMutation } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { Link } from 'wouter';
import type { Deployment, StateVersion } from '#contracts';
import { api } from '../api/client.js';
import { useList } from '../api/use-list.js';
import { runPath, type DeploymentName } from '../paths.js';
import { useViewer } from '../session/permissions.js';
import { Confirmation } from '../ui/confirmation.js';
import { download } from '../ui/download.js';
import { Notice } from '../ui/notice.js';
import { Section } from '../ui/page.js';
import { useParameter } from '../ui/parameters.js';
import { FilterChip } from '../ui/search.js';
import { Empty, Listed } from '../ui/states.js';
import { Badge } from '../ui/status.js';
import { Table } from '../ui/table.js';
import { Code } from '../ui/text.js';
import { Time } from '../ui/time.js';

export function StateHistory({
  name,
  components,
  isLocked,
}: {
  name: DeploymentName;
  components: Deployment['components'];
  isLocked: boolean;
}): ReactNode {
  const { may } = useViewer();
  const [only] = useParameter('component');
  const [restoring, setRestoring] = useState<StateVersion>();
  const list = useList(['state-versions', name, only], () => api.stateVersions(name, only || undefined));
  const save = useMutation({
    mutationFn: async ({ id, component }: StateVersion) =>
      download(
        `${name.deployment}.${fileNameOf(component)}.${id}.tfstate`,
        await api.state(name, { component, version: id }),
      ),
  });
  const [mayDownload, mayRestore] = [
    may('read-secrets', name.stack, name.deployment),
    may('admin', name.stack, name.deployment) && !isLocked,
  ];
  const serials = new Map(components.map(({ address, serial }) => [address, serial]));
  const isCurrent = ({ component, serial, recoverable }: StateVersion): boolean =>
    !recoverable && serials.get(component) === serial;

  const actions = (version: StateVersion): ReactNode => (
    <span className="row">
      {mayDownload && (
        <button className="button small" onClick={() => save.mutate(version)}>
          Download
        </button>
      )}
      {mayRestore && !isCurrent(version) && (
        <button className="button small" onClick={() => setRestoring(version)}>
          Roll back
        </button>
      )}
    </span>
  );

  return (
    <Section title="State versions" tools={<FilterChip parameter="component" />}>
      {save.error && <Notice tone="danger">{save.error.message}</Notice>}
      <Listed list={list} empty={<Empty title="No states">Each apply stores a version of a component's state.</Empty>}>
        {(versions) => (
          <Table
            label="State versions"
            rows={versions}
            keyOf={({ id }) => id}
            columns={{
              Component: ({ component }) => <Code>{component}</Code>,
              Version: ({ id }) => <Code>{id}</Code>,
              Serial: (version) => <Serial version={version} isCurrent={isCurrent(version)} />,
              Resources: ({ resources }) => resources,
              Stored: ({ createdAt }) => <Time at={createdAt} />,
              Actions: (mayDownload || mayRestore) && actions,
            }}
          />
        )}
      </Listed>
      {!mayDownload && <p className="muted">Downloading a state takes the permission to read secrets.</p>}
      {restoring && (
        <Confirmation
          title={`Roll back to serial ${restoring.serial}`}
          verb="Roll back"
          isDangerous
          act={() => api.restoreState(name, restoring.id)}
          onClose={() => setRestoring(undefined)}
        >
          <p>
            This stores version <Code>{restoring.id}</Code> of <Code>{restoring.component}</Code> again, as the newest.
            No resource changes, but those created since are no longer in its state.
          </p>
          <p>The outputs stay as they are until the next apply. Runs that wait for approval go stale.</p>
        </Confirmation>
      )}
    </Section>
  );
}

function fileNameOf(component: string): string {
  return component.replace(/[^\p{L}\p{N}_.-]+/gu, '_').slice(0, 120);
}

function Serial({ version, isCurrent }: { version: StateVersion; isCurrent: boolean }): ReactNode {
  return (
    <span className="row">
      {version.serial}
      {isCurrent && <Badge tone="success">Current</Badge>}
      {version.recoverable && <Badge tone="warning">Came late, and was kept aside</Badge>}
      {version.movedBy && <Link href={runPath(version.movedBy)}>Resources moved</Link>}
      {version.scrubbed && <Badge tone="warning">An identity token was removed</Badge>}
    </span>
  );
}
