import type { Diagnostic, EngineName } from '#contracts';
import { messageOf } from '#errors';
import { VersionConstraints } from '#sources';
import { engineOf, entryFor, LOCK_FILE_NAME, type LockEntry, parseLockFile } from './lock-file.js';
import { overruledPins } from './pins.js';
import { conflictsWithLock } from './refusals.js';
import { mergeRequirements, type Requirement, type StatedRequirement } from './requirements.js';
import { ProviderTrustError } from './trust-error.js';

/** What a run would say of a stack's lock file. A provider that it lacks may have another voucher. */
export function checkLockFile(
  text: string,
  requirements: readonly StatedRequirement[],
  engine?: EngineName,
): Diagnostic[] {
  try {
    const locked = parseLockFile(text, LOCK_FILE_NAME);
    return mergeRequirements(requirements, engine ?? engineOf(locked) ?? 'terraform').flatMap((requirement) => {
      const entry = entryFor(requirement.address, locked);
      return entry ? checkEntry(requirement, entry) : [];
    });
  } catch (error) {
    if (error instanceof ProviderTrustError) return error.diagnostics;
    return [{ severity: 'error', summary: 'Invalid provider version', detail: messageOf(error) }];
  }
}

function checkEntry(requirement: Requirement, entry: LockEntry): Diagnostic[] {
  return new VersionConstraints(requirement.constraints).admits(entry.version)
    ? overruledPins(requirement, entry.version).map(({ warning }) => warning)
    : conflictsWithLock(requirement, { ...entry, trustedBy: 'stack-lock-file' }).diagnostics;
}
