import type { Hold, ResourceAtRisk } from '#contracts';
import { quoteString } from '#hcl';
import { someOf } from '#report';

const NAMED = 3;

/** An id that held a secret is no longer the object's. */
const REDACTED = '(redacted)';

export function fullAddress({ component, address }: Pick<ResourceAtRisk, 'component' | 'address'>): string {
  return `${component}.${address}`;
}

export function describeHold(deployment: string, hold: Hold): string {
  return `Deployment "${deployment}" is on hold: ${causesOf(hold)}.`;
}

export function causesOf({ atRisk, mayBeRunning }: Hold): string {
  const causes = [
    atRisk.length > 0 && `no state records ${someOf(atRisk.map(fullAddress), NAMED)}, which may have been created`,
    mayBeRunning.length > 0 && `a lost worker may still be applying ${someOf(mayBeRunning, NAMED)}`,
  ];
  return causes.filter(Boolean).join('; ');
}

export function importBlocks(atRisk: readonly ResourceAtRisk[]): string {
  return atRisk
    .flatMap(({ component, address, id }) =>
      id && !id.includes(REDACTED)
        ? [`# In the module of ${component}\nimport {\n  to = ${address}\n  id = ${quoteString(id)}\n}\n`]
        : [],
    )
    .join('\n');
}

/** For webhooks. An id is a provider's text, which may hold a secret in a form that was not redacted. */
export function withoutSensitiveIds(hold: Hold): Hold {
  const atRisk = hold.atRisk.map((each) => (each.sensitive ? { ...each, id: undefined } : each));
  return { ...hold, atRisk, importBlocks: importBlocks(atRisk) };
}
