import { useMutation, useQuery } from '@tanstack/react-query';
import { stringify } from 'lossless-json';
import type { ReactNode } from 'react';
import { printableLines, quoted } from '#printable';
import { UNTIL_LOADED } from '../api/cache.js';
import { api } from '../api/client.js';
import { useDeployment } from '../api/queries.js';
import type { DeploymentName } from '../paths.js';
import { Mark } from '../plan/value.js';
import { useViewer } from '../session/permissions.js';
import { Empty, Loaded } from '../ui/states.js';
import { Table } from '../ui/table.js';
import { Code, CopyButton } from '../ui/text.js';

export function Outputs({ name: { stack, deployment } }: { name: DeploymentName }): ReactNode {
  // Whichever run changes them, they are read again, and what was revealed is hidden.
  const revision = useDeployment({ stack, deployment }).data?.revision;
  const query = useQuery({
    queryKey: ['outputs', stack, deployment, revision],
    placeholderData: (previous) => previous,
    queryFn: () => api.outputs({ stack, deployment }, { secrets: false }),
    ...UNTIL_LOADED,
  });
  return (
    <Loaded query={query}>
      {(outputs) =>
        Object.keys(outputs).length > 0 ? (
          <Table
            label="Outputs"
            rows={Object.entries(outputs)}
            keyOf={([name]) => name}
            step={100}
            columns={{
              Output: ([name]) => <Code>{name}</Code>,
              Value: ([name, output]) =>
                output.sensitive ? (
                  <Secret key={revision} of={{ stack, deployment }} name={name} />
                ) : (
                  <div className="output">
                    <Shown name={name} value={output.value} />
                  </div>
                ),
            }}
          />
        ) : (
          <Empty title="No outputs">
            The values of the stack's <code>output</code> blocks appear here once a run has applied them.
          </Empty>
        )
      }
    </Loaded>
  );
}

/** Reaches the browser only when it is asked for, which the audit log records. */
function Secret({ of, name }: { of: DeploymentName; name: string }): ReactNode {
  const mayRead = useViewer().may('read-secrets', of.stack, of.deployment);
  const { data, error, mutate, reset } = useMutation({
    mutationFn: async () => (await api.outputs(of, { only: name }))[name],
    gcTime: 0,
  });
  return (
    <div className="output">
      {data && !data.withheld ? <Shown name={name} value={data.value} /> : <Mark kind="sensitive" />}
      {mayRead ? (
        <button className="button small" onClick={() => (data ? reset() : mutate())}>
          {data ? 'Hide' : 'Reveal'}
        </button>
      ) : (
        <span className="muted">Seeing it takes the permission to read secrets.</span>
      )}
      {error && <span role="alert">{error.message}</span>}
    </div>
  );
}

function Shown({ name, value }: { name: string; value: unknown }): ReactNode {
  const text = typeof value === 'string' ? value : (stringify(value, undefined, 2) ?? 'null');
  return (
    <>
      <pre>{text.trim() ? printableLines(text).join('\n') : quoted(text)}</pre>
      <CopyButton label={`Copy ${name}`} text={text} />
    </>
  );
}
