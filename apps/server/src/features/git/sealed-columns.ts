import type { Diagnostic } from '#contracts';
import { sealedColumn } from '../../platform/index.js';

export const GIT_TOKEN = sealedColumn('GitConnection', 'token').json<string>();
export const GIT_PRIVATE_KEY = sealedColumn('GitConnection', 'privateKey').text();
export const GIT_SECRET = sealedColumn('GitConnection', 'secret').json<string>();
export const COMMIT_DIAGNOSTICS = sealedColumn('GitCommit', 'diagnostics').json<Diagnostic[]>();
