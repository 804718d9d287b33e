import { createHash } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { ProblemError } from '#contracts';
import { packExclusively } from '../archive/packing-queue.js';
import { placeholderCause, replaceWithPlaceholder } from '../missing-files.js';
import type { SourceAccess } from '../settings.js';
import { packUpload, type Upload } from '../upload/pack-upload.js';
import { contains } from '../upload/working-copy.js';
import { GitCheckout } from './git.js';

export interface PackedCommit extends Upload {
  /** The same for two commits if the stack's files are. */
  readonly digest: string;
  /** The folders and files of the repository that were packed, and those that links among them lead to. */
  readonly paths: string[];
}

interface StackInCommit {
  /** An HTTPS address. */
  repository: string;
  /** For this repository alone. Submodules get the credentials of any other source. */
  token: string;
  commit: string;
  /** If given, the merge of the two commits is packed. */
  base?: string;
  directory: string;
}

/**
 * Packs a stack as an upload from a checkout of this commit would. Throws a ProblemError if the commit's files are at
 * fault, a MergeConflict, or another error if it could not be fetched.
 */
export async function packCommit(
  { repository, token, commit, base, directory }: StackInCommit,
  settings: SourceAccess,
  stop: AbortSignal,
): Promise<PackedCommit> {
  const origin = { url: new URL(repository), scpLike: false };
  const url = Object.assign(new URL(repository), { username: 'x-access-token', password: encodeURIComponent(token) });
  const scratch = await mkdtemp(path.join(tmpdir(), 'stackd-source-'));
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), settings.timeLimitSeconds * 1000);
  try {
    const checkout = new GitCheckout(scratch, settings, AbortSignal.any([stop, limit.signal]));
    const { folder, members } = await checkout.workingCopy({ ...origin, url }, commit, { origin, base });
    const links = members.flatMap((member) =>
      member.kind === 'link' && !placeholderCause(member.path, member.target) ? [path.join(folder, member.path)] : [],
    );
    // Links that each stay within the repository can still lead out of it together.
    for (const link of links.filter((each) => !leadsWithin(folder, each))) replaceWithPlaceholder(link, 'broken-link');
    return await packExclusively(pack, folder, directory).catch((error: unknown) => {
      if (!(error instanceof ProblemError)) throw error;
      throw new ProblemError(error.code, error.message.replaceAll(`${folder}/`, '').replaceAll(folder, repository));
    });
  } finally {
    clearTimeout(timer);
    await rm(scratch, { recursive: true, force: true });
  }
}

async function pack(root: string, directory: string): Promise<PackedCommit> {
  const read = new Set<string>();
  const upload = await packUpload(path.join(root, directory), (each) => read.add(each).add(realpathSync(each)));
  const outermost = [...read].filter((each) => !read.has(path.dirname(each)));
  return {
    ...upload,
    digest: createHash('sha256').update(`${upload.directory}\0`).update(upload.archive).digest('hex'),
    paths: outermost.map((each) => path.relative(root, each) || '.'),
  };
}

function leadsWithin(folder: string, link: string): boolean {
  // Node's own realpath drops ".." before it follows the links in a target, unlike the system's.
  return existsSync(link) && contains(folder, realpathSync.native(link));
}
