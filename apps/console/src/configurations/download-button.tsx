import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { ConfigurationName } from '#contracts';
import { api } from '../api/client.js';
import { download } from '../ui/download.js';
import { Notice } from '../ui/notice.js';

export function DownloadButton({ name, source }: { name: ConfigurationName; source?: string }): ReactNode {
  const save = useMutation({
    mutationFn: async () => download(`${source ?? name.id}.tar.gz`, await api.configurations.download(name, source)),
  });
  return (
    <>
      <button className="button small" disabled={save.isPending} onClick={() => save.mutate()}>
        Download
      </button>
      {save.error && <Notice tone="danger">{save.error.message}</Notice>}
    </>
  );
}
