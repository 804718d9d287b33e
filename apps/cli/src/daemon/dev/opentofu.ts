import { createHash } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { mkdir, rename, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { unzipSync } from 'fflate';
import { unrestrictedFetch } from '#network';
import { HttpClient } from '#sources';
import { messageWithCauses } from '../../message-with-causes.js';
import { NO_ENGINE } from '../engines.js';
import { SetupError } from '../setup-error.js';

const TIME_LIMIT_MS = 10 * 60_000;
const MAX_ARCHIVE_BYTES = 256 * 2 ** 20;

export interface Release {
  version: string;
  baseUrl: string;
  /** Of each platform's zip file. */
  sha256: Record<string, string>;
}

const PINNED: Release = {
  version: '1.12.6',
  baseUrl: 'https://github.com/opentofu/opentofu/releases/download',
  sha256: {
    darwin_amd64: '166388e5feed47e107e11721b6366bf91d21e47eccbced75f3cbe0c7184ffd9b',
    darwin_arm64: 'e083ee43790ab9e19ad66d9933e24a7244a1412e1d5728f37999ae2163fdac95',
    linux_amd64: '5dc43da4f750f33873dc25e94587128709e819e544b7be9016b255316153c3a8',
    linux_arm64: 'e573979ba68a17fe7b881752051a694a7efcd970e39521f6a25775197861ed4d',
  },
};

export const PLATFORM = `${process.platform}_${process.arch === 'x64' ? 'amd64' : process.arch}`;

/**
 * The paths of the release's `tofu` and of those downloaded earlier, since only the version that made a waiting plan can
 * apply it. New runs take the newest.
 */
export async function downloadedEngines(
  programs: string,
  say: (message: string) => void,
  release: Release = PINNED,
): Promise<string[]> {
  const earlier = (existsSync(programs) ? readdirSync(programs) : [])
    .filter((name) => name.startsWith('opentofu-'))
    .map((name) => path.join(programs, name, 'tofu'))
    .filter(existsSync);
  try {
    return [...new Set([await ensureOpenTofu(programs, say, release), ...earlier])];
  } catch (error) {
    if (earlier.length === 0) throw error;
    say(`Warning: an earlier download stands in for OpenTofu ${release.version}. ${messageWithCauses(error)}`);
    return earlier;
  }
}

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
  const http = new HttpClient(unrestrictedFetch, AbortSignal.timeout(TIME_LIMIT_MS));
  const archive = await http.bytes(new URL(url), MAX_ARCHIVE_BYTES).catch((cause: unknown) => {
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
