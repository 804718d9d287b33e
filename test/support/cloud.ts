import { text } from 'node:stream/consumers';
import { serveOnLoopback } from './loopback.js';

/** What a resource leaves behind when it is created. */
export interface Mark {
  label: string;
  id: string;
}

/** Stands for the world outside the state. A creation is marked at once, and ends when `duration` does. */
export async function startCloud(duration: (mark: Mark) => unknown = () => {}) {
  const marks: Mark[] = [];
  const url = await serveOnLoopback(async (request, response) => {
    const [id = '', label = ''] = (await text(request).catch(() => '')).split(' ');
    const mark = { label, id };
    if (id) marks.push(mark);
    await duration(mark);
    response.end();
  });

  return {
    marks,
    labels: () => marks.map(({ label }) => label),
    /** HCL for a resource that leaves a mark. The label may hold interpolations. */
    resource: (name: string, { label = name, body = '' } = {}) => `
      resource "terraform_data" "${name}" {
        ${body}
        provisioner "local-exec" { command = "curl -fsS -d '\${self.id} ${label}' ${url}" }
      }`,
  };
}

/** A promise, and the function that fulfils it. */
export function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { open, opened };
}
