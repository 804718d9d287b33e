import { type Diagnostic, ENGINE_WORDING } from '#contracts';

/** The summary of the error that the gateway adds to a provider's deferral, which no stable engine accepts. */
export const PROVIDER_DEFERRAL = 'Deferred by the provider';

export const UNKNOWN_IMPORT = 'what it imports is not known until apply';

const UNKNOWN_ARGUMENT = /^(?:Invalid (?:(count|for_each|enabled)|import \w+) argument$|Import block 'to' address)/;
/** The Kubernetes provider's error for what it would defer, if it were allowed to. */
const UNKNOWN_KIND = /\(CRD may not be installed\)$/;

/** Why the error only postpones a resource, in stackd's own words. Undefined for a real error. */
export function deferralReason({ summary, detail }: Diagnostic): string | undefined {
  if (summary === PROVIDER_DEFERRAL) return 'its provider cannot plan it yet';
  const match = UNKNOWN_ARGUMENT.exec(summary);
  // What follows the first paragraph is advice, and the values that the expression read.
  const [statement = ''] = detail.split('\n\n');
  if (!match || !ENGINE_WORDING.notKnownYet.test(statement)) return undefined;
  return match[1] ? `its ${match[1]} is not known until apply` : UNKNOWN_IMPORT;
}

export function isDeferral(error: Diagnostic): boolean {
  return deferralReason(error) !== undefined;
}

/** The engines refuse a plan that leaves out a resource which has moved. */
export function isRefusedMove({ summary }: Diagnostic): boolean {
  return summary === 'Moved resource instances excluded by targeting';
}

export function mayNeedGateway({ severity, summary }: Diagnostic): boolean {
  return severity === 'error' && UNKNOWN_KIND.test(summary);
}
