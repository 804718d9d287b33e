import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { unzipSync } from 'fflate';
import { messageWithCauses } from '../../message-with-causes.js';
import { NO_ENGINE } from '../engines.js';
import { SetupError } from '../setup-error.js';

const TIME_LIMIT_MS = 10 * 60_000;

export interface Release {
  version: string;
  baseUrl: string;
  /** Of each platform's zip file. */
  sha256: Record<string, string>;
}

const PINNED: Release = {
  version: '1.11.5',
  baseUrl: 'https://github.com/opentofu/opentofu/releases/download',
  sha256: {
    darwin_amd64: '511d2b9953971b686eea76e86b316e80b7187ad467edfc7e08f7ab05c225b075',
    darwin_arm64: 'ce81702643dcdea497259b4de4639d9ee73746560683b9d2b778aae8f7d62827',
    linux_amd64: '901121681e751574d739de5208cad059eddf9bd739b575745cf9e3c961b28a13',
    linux_arm64: '1b79f8fe3cbf7ac0540507bb6bd0ecab1675c78393bbf492867eaabb79840eec',
  },
};

export const PLATFORM = `${process.platform}_${process.arch === 'x64' ? 'amd64' : process.arch}`;

/** The path of the release's `tofu` under `programs`, downloaded on first need. */
export async function ensureOpenTofu(
  programs: string,
  say: (message: string) => void,
  { version, baseUrl, sha256 }: Release = PINNED,
): Promise<string> {
  const program = path.join(programs, `opentofu-${version}`, 'tofu');
  if (existsSync(program)) return program;
  const expected = sha256[PLATFORM];
  if (!expected) throw new SetupError(`There is no engine on PATH, and no download for ${PLATFORM}\n${NO_ENGINE}`);

  const url = `${baseUrl}/v${version}/tofu_${version}_${PLATFORM}.zip`;
  say(`There is no engine on PATH. Downloading OpenTofu ${version} from ${url}`);
  const archive = await download(url).catch((cause: unknown) => {
    throw new SetupError(`Downloading OpenTofu failed: ${messageWithCauses(cause)}\n${NO_ENGINE}`);
  });
  const actual = createHash('sha256').update(archive).digest('hex');
  if (actual !== expected) {
    throw new SetupError(`The SHA-256 of ${url} is ${actual}, not ${expected}, so it was discarded\n${NO_ENGINE}`);
  }
  const { tofu } = unzipSync(archive, { filter: ({ name }) => name === 'tofu' });
  if (!tofu) throw new SetupError(`${url} holds no program named tofu\n${NO_ENGINE}`);
  await mkdir(path.dirname(program), { recursive: true, mode: 0o700 });
  await writeFile(`${program}.draft`, tofu, { mode: 0o700, flush: true });
  await rename(`${program}.draft`, program);
  return program;
}

async function download(url: string): Promise<Uint8Array> {
  const response = await fetch(url, { signal: AbortSignal.timeout(TIME_LIMIT_MS) });
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}
