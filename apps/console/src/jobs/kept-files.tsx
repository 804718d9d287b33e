import { useMutation } from '@tanstack/react-query';
import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Job, planJsonName, type Run } from '#contracts';
import { api } from '../api/client.js';
import { useViewer } from '../session/permissions.js';
import { download } from '../ui/download.js';
import { Notice } from '../ui/notice.js';

/** What a job kept for those who may read secrets. Each read is audited, so none is made unasked. */
export function KeptFiles({ run, job }: { run: Run; job: Job }): ReactNode {
  const { may } = useViewer();
  const { id, kind, status, component, round, finishedAt } = job;
  const saving = useMutation({
    mutationFn: async ({ name, read }: { name: string; read: () => Promise<string> }) => download(name, await read()),
  });
  if (!(run.debug || run.planJson) || !finishedAt || !may('read-secrets', run.stack, run.deployment)) return null;
  const files = [
    ...(run.debug ? [{ title: 'Debug log', name: `${id}.debug.log`, read: () => api.debugLog(id) }] : []),
    ...(run.planJson && kind === 'plan' && status === 'succeeded' && component
      ? [
          {
            title: 'Plan as JSON',
            name: planJsonName(component),
            read: () => api.planJson(run.id, { component, round }),
          },
        ]
      : []),
  ];
  return (
    <>
      <div className="row">
        {files.map((file) => (
          <button key={file.title} className="button small" onClick={() => saving.mutate(file)}>
            <Download aria-hidden /> {file.title}
          </button>
        ))}
      </div>
      {saving.error && <Notice tone="danger">{saving.error.message}</Notice>}
    </>
  );
}
