import { Name, subjectOf, type Stack, type StackdClient, isProblem } from '#contracts';
import { renderDiagnostics } from '#report';
import { formatAddress, parseAddress } from '#stacks';
import { connect } from '../connect.js';
import { CommandError } from '../failure.js';
import { chooseDeployment, type DeploymentOptions } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';
import { aws } from '../trust/aws.js';
import { azure } from '../trust/azure.js';
import { gcp } from '../trust/gcp.js';
import { kubernetes } from '../trust/kubernetes.js';
import { trustCode, type RelyingParty, type TrustedRole, type Trust } from '../trust/trust.js';
import { vault } from '../trust/vault.js';

const PARTIES = { aws, azure, gcp, kubernetes, vault };

interface TrustOptions extends DeploymentOptions {
  party: keyof typeof PARTIES;
  component?: string;
  audience?: string;
  rolesOnly?: boolean;
  issuerOnly?: boolean;
}

export async function printTrust(terminal: Terminal, options: TrustOptions): Promise<void> {
  const party = PARTIES[options.party];
  const trust = await describeTrust(await connect(terminal), party, options);
  const code = trustCode(party, trust, options);
  const diagnostics = party.warnings(trust);
  if (terminal.json) return terminal.printJson({ ...trust, code, diagnostics });
  terminal.printData(code);
  terminal.warn(renderDiagnostics(diagnostics));
}

async function describeTrust(client: StackdClient, party: RelyingParty, options: TrustOptions): Promise<Trust> {
  const { url, organization, timeLimitSeconds } = await client.keys.issuer();
  const shared = { issuer: url, audience: options.audience ?? party.audience };
  if (options.issuerOnly) return { ...shared, roles: [] };

  const names = await chooseDeployment(client, options);
  const { stack, deployment } = names;
  checkDeploymentName(deployment);
  const { project, componentInSubject } = await settingsOf(client, stack);
  const component = options.component === undefined ? undefined : instanceAddress(options.component);
  if (component && !componentInSubject) {
    const advice = `Run "stackd stack set --stack ${stack} --component-in-subject", or leave out --component.`;
    throw new CommandError(`The subjects of stack "${stack}" name no component`, advice);
  }
  if (!component && componentInSubject && !party.matchesPatterns) {
    const reason = `The subjects of stack "${stack}" name a component, and ${party.name} matches a subject exactly.`;
    throw new CommandError('Choose a component with --component', reason);
  }

  const role = (access: TrustedRole['access'], operation: TrustedRole['operation']): TrustedRole => ({
    access,
    operation,
    name: party.roleName({ ...names, component, access }),
    seconds: timeLimitSeconds[operation],
    subject: subjectOf({
      ...names,
      organization,
      project,
      operation,
      component: componentInSubject ? (component ?? 'component.*') : undefined,
    }),
  });
  return { ...shared, component, roles: [role('read', 'plan'), role('write', 'apply')] };
}

/** Trust comes before the first run, so the stack may not exist yet. The defaults of a new stack apply then. */
async function settingsOf(client: StackdClient, name: string): Promise<Pick<Stack, 'project' | 'componentInSubject'>> {
  try {
    return await client.stack(name);
  } catch (error) {
    if (!isProblem(error, 'not_found')) throw error;
    return { project: 'default', componentInSubject: false };
  }
}

/** A "*" or ":" would widen the trust beyond one deployment. */
function checkDeploymentName(deployment: string): void {
  const issue = Name.safeParse(deployment).error?.issues[0];
  if (issue) throw new CommandError(`Invalid deployment name "${deployment}"`, `A name ${issue.message}.`);
}

function instanceAddress(text: string): string {
  const address = parseAddress(text);
  if (address?.at(-1)?.kind === 'component') return formatAddress(address);
  throw new CommandError(`Invalid component address ${text}`, 'Write it as component.app or \'component.app["eu"]\'.');
}
