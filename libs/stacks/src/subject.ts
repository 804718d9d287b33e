import { subjectOf, type Diagnostic } from '#contracts';
import { referencesIn } from '#hcl';
import { diagnosticAt } from './diagnostics.js';
import { withExcerpt } from './excerpt.js';
import type { Configuration, DeploymentBlock, DeploymentDeclarations } from './model.js';
import { providerRequirementsOf } from './provider-requirements.js';
import { targetOf } from './target.js';

interface StackNames {
  readonly organization: string;
  readonly project: string;
  readonly stack: string;
  /** The longest address, where the subject includes the component. */
  readonly component?: string;
}

const GOOGLE_CLOUD_LIMIT = 127;
const GOOGLE_PROVIDER = /\/google(-beta)?$/;

/** Warns of subjects that Google Cloud would refuse. The token may be for another party, so it is no error. */
export function checkSubjects(configuration: Configuration, names: StackNames): Diagnostic[] {
  const { deployments, texts } = configuration;
  if (!providerRequirementsOf(configuration).some(({ source }) => GOOGLE_PROVIDER.test(source))) return [];
  return [...deployments.deployments.values()].flatMap((deployment) => {
    const subject = subjectOf({ ...names, deployment: deployment.name, operation: 'apply' });
    const bytes = Buffer.byteLength(subject);
    if (bytes <= GOOGLE_CLOUD_LIMIT || !usesToken(deployment, deployments)) return [];
    const detail = `The subject "${subject}" is ${bytes} bytes long, and Google Cloud refuses more than ${GOOGLE_CLOUD_LIMIT}. An apply's subject is one byte longer than a plan's, so a plan may pass and its apply fail. Shorten the name of the deployment, stack or project, or map google.subject to a shorter claim.`;
    return [
      withExcerpt(diagnosticAt(deployment.header, 'Token subject too long for Google Cloud', detail, 'warning'), texts),
    ];
  });
}

function usesToken({ inputs }: DeploymentBlock, { locals }: DeploymentDeclarations): boolean {
  const reached = new Set(inputs ? [inputs] : []);
  for (const expression of reached) {
    for (const target of referencesIn(expression).map(targetOf)) {
      if (target?.kind === 'identity_token') return true;
      const local = target?.kind === 'local' ? locals.get(target.name) : undefined;
      if (local) reached.add(local.value);
    }
  }
  return false;
}
