import type { EngineName } from '#contracts';
import { partsOf, PLATFORM } from './address.js';
import { LOCK_FILE_NAME, type TrustedEntry } from './lock-file.js';
import type { Requirement } from './requirements.js';
import { type ProviderTrustError, refusal } from './trust-error.js';

export function notVouchedFor(
  { source, constraints }: Requirement,
  mirroredVersions: readonly string[],
  engine: EngineName,
): ProviderTrustError {
  const mirror =
    mirroredVersions.length === 0
      ? `no provider mirror has it for ${PLATFORM}`
      : `the provider mirror has only ${mirroredVersions.join(', ')}, and "${constraints.join(', ')}" is required`;
  return refusal(
    'Provider is not trusted',
    `Nothing vouches for ${source}: no lock file lists it, and ${mirror}. Run "${lockCommand(engine)}" and upload ` +
      `the ${LOCK_FILE_NAME} that it writes, or ask the operator to add the provider to the mirror or to their lock file.`,
  );
}

export function conflictsWithLock({ source, constraints }: Requirement, lock: TrustedEntry): ProviderTrustError {
  return lockRefusal(
    lock,
    'Locked provider version conflicts with a constraint',
    `${source} is locked at ${lock.version} by ${fileOf(lock)}, but "${constraints.join(', ')}" is required. ` +
      'Change the constraint, or run "stackd lock" to lock a version that meets it.',
  );
}

export function noPackageFitsLock(
  { source, address }: Requirement,
  lock: TrustedEntry,
  misses: readonly string[],
  engine: EngineName,
): ProviderTrustError {
  const advice =
    lock.address === address
      ? `If the file lacks this platform, run "${lockCommand(engine)} --platform ${PLATFORM}". ` +
        'If the package has changed and is the right one, add --upgrade to lock it afresh.'
      : renewalAdvice(lock, engine);
  return lockRefusal(
    lock,
    'No provider package matches the lock file',
    `${source} is locked at ${lock.version} by ${fileOf(lock)}, and no package for ${PLATFORM} with one of ` +
      `the locked hashes can be had. ${misses.join(' ')} ${advice}`,
  );
}

export function cannotDownload(
  { source }: Requirement,
  version: string,
  reasons: readonly string[],
): ProviderTrustError {
  return refusal(`Cannot download provider ${source} ${version}`, reasons.join(' '));
}

export function changedSincePlan({ source }: Requirement, reasons: readonly string[]): ProviderTrustError {
  return refusal(
    "The plan's provider is not available",
    `An apply must run the package of ${source} that its plan ran. ${reasons.join(' ')} Start a new run to plan again.`,
  );
}

export function renewalAdvice({ address }: TrustedEntry, engine: EngineName): string {
  return (
    `The entry is for ${partsOf(address).host}, the other engine's registry. ` +
    `Run "${lockCommand(engine)}" to renew the lock file for this engine.`
  );
}

function lockCommand(engine: EngineName): string {
  return `stackd lock --engine ${engine}`;
}

function fileOf({ trustedBy }: TrustedEntry): string {
  return trustedBy === 'stack-lock-file' ? LOCK_FILE_NAME : "the operator's lock file";
}

/** The stack's author cannot open the operator's file, so a place in it would not help. */
function lockRefusal(lock: TrustedEntry, summary: string, detail: string): ProviderTrustError {
  return refusal(summary, detail, lock.trustedBy === 'stack-lock-file' ? lock.range : undefined);
}
