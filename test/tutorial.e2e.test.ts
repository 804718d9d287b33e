import { readFileSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { repository, stackdProgram } from './support/cli.js';
import { startProcess } from './support/process.js';
import { temporaryDirectory } from './support/stack-files.js';
import { ISOLATED_NETWORK } from './support/daemon.js';
import { useDaemon } from './support/stacks.js';

const daemon = useDaemon({ env: ISOLATED_NETWORK });

describe('the tutorial', () => {
  it('prints what it says when its commands are run', async () => {
    const page = readFileSync(path.join(repository, 'docs/tutorial.md'), 'utf8');
    const blocks = (language: string) =>
      [...page.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))].map(([, body]) => body!);
    // In place of the reader's "yes".
    const commands = blocks('sh')
      .join('')
      .replace(/^stackd (apply|destroy)/gm, '$& --auto-approve');
    const { url, token } = daemon.dev;
    const env = {
      STACKD_URL: url,
      STACKD_TOKEN: token,
      NODE: process.execPath,
      MAIN: stackdProgram,
    };
    const script = `stackd() { "$NODE" "$MAIN" "$@"; }\n${commands}`;
    const { status, stdout, stderr } = await startProcess('bash', ['-ec', script], {
      env,
      cwd: temporaryDirectory(),
    }).result();

    expect(status, stdout + stderr).toBe(0);
    const promised = blocks('text').join('').trimEnd().split('\n');
    expect(promised.length).toBeGreaterThan(5);
    for (const line of promised) expect(stdout).toContain(line);
  });
});
