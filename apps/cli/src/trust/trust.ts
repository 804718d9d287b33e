import type { Diagnostic } from '#contracts';
import { quoteString } from '#hcl';
import type { RoleParts } from './role-name.js';

export interface TrustedRole {
  access: 'read' | 'write';
  operation: 'plan' | 'apply';
  name: string;
  /** Has a "*" if it stands for every component of a deployment. */
  subject: string;
  /** The operation's time limit. */
  seconds: number;
}

export interface Trust {
  issuer: string;
  audience: string;
  /** The instance that the roles are for, if not the whole deployment. */
  component?: string;
  roles: TrustedRole[];
}

/** Writes Terraform code in the layout of `terraform fmt`, or YAML for Kubernetes. */
export interface RelyingParty {
  name: string;
  /** The one that HCP Terraform's users have in their files already. */
  audience: string;
  /** Whether one role can match every component's subject. */
  matchesPatterns: boolean;
  roleName(parts: RoleParts): string;
  /** What all deployments share. */
  sharedCode(trust: Trust): string;
  roleCode(role: TrustedRole, trust: Trust): string;
  warnings(trust: Trust): Diagnostic[];
}

export function trustCode(party: RelyingParty, trust: Trust, { rolesOnly }: { rolesOnly?: boolean }): string {
  const blocks = [
    `# The stack's identity_token needs audience = [${quoteString(trust.audience)}].`,
    ...(rolesOnly ? [] : [party.sharedCode(trust)]),
    ...trust.roles.map((role) => party.roleCode(role, trust)),
  ];
  return `${blocks.map((block) => block.trim()).join('\n\n')}\n`;
}

export function warning(summary: string, detail: string): Diagnostic {
  return { severity: 'warning', summary, detail };
}

export function checkHttps(cloud: string, { issuer }: Trust): Diagnostic[] {
  if (issuer.startsWith('https:')) return [];
  const detail = `It fetches keys only over HTTPS, from the internet, and the issuer is ${issuer}. Start the server with --public-url, and print this again.`;
  return [warning(`${cloud} will not accept this issuer`, detail)];
}
