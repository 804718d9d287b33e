import { componentLabel, type Diagnostic } from '#contracts';
import { warning, type RelyingParty, type Trust, type TrustedRole } from './trust.js';

/** Keeps stackd's users and groups apart from the cluster's own. */
const PREFIX = 'stackd:';
const EVERY_COMPONENT = ':component:*';

/** A JSON string is a YAML string. */
const quote = (text: string): string => JSON.stringify(text);

/**
 * A group for the operation alone would be shared by every stack on the server, so it names the deployment too. It is
 * spelled as a subject, which lets a cluster without expressions take the same group from `sub`.
 */
export const kubernetes: RelyingParty = {
  name: 'Kubernetes',
  audience: 'k8s.workload.identity',
  matchesPatterns: true,

  // `kubectl apply` replaces a binding of the same name, so no two deployments may share one. Nor may it hold a "/".
  roleName: ({ stack, deployment, component, access }) =>
    PREFIX + [stack, deployment, ...(component ? componentLabel(component).split('/') : []), access].join(':'),

  sharedCode: ({ issuer, audience }) => `
# The API server's trust in stackd, for its --authentication-config. It grants no rights. Before Kubernetes 1.34 the
# version is v1beta1. If the issuer's certificate is from a private authority, add issuer.certificateAuthority.
#
# A cluster that takes only OIDC settings, as EKS does, needs these instead:
#   Issuer URL:       ${issuer}
#   Client ID:        ${quote(audience).slice(1, -1)}
#   Username claim:   sub
#   Username prefix:  ${PREFIX}
#   Groups claim:     sub
#   Groups prefix:    ${PREFIX}
apiVersion: apiserver.config.k8s.io/v1
kind: AuthenticationConfiguration
jwt:
  - issuer:
      url: ${quote(issuer)}
      audiences: [${quote(audience)}]
    claimMappings:
      username:
        claim: sub
        prefix: "${PREFIX}"
      groups:
        # One group for a deployment's plans, and one for its applies.
        expression: >-
          "${PREFIX}organization:" + claims.terraform_organization_name
          + ":project:" + claims.terraform_project_name
          + ":stack:" + claims.terraform_stack_name
          + ":deployment:" + claims.terraform_stack_deployment_name
          + ":operation:" + claims.terraform_operation`,

  roleCode: (role, { component }) => `
---
# For each ${role.operation}. Its rights are those of the ClusterRole of the same name, which is yours to write.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: ${quote(role.name)}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: ${quote(role.name)}
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: ${component ? 'User' : 'Group'}
    name: ${quote(PREFIX + role.subject.replace(EVERY_COMPONENT, ''))}`,

  warnings: (trust) => [...checkIssuer(trust), ...checkGroups(trust.roles)],
};

function checkIssuer({ issuer }: Trust): Diagnostic[] {
  if (issuer.startsWith('https:')) return [];
  const detail = `It fetches keys only over HTTPS, and the issuer is ${issuer}. Serve stackd through a TLS proxy, start it with that --public-url, and print this again.`;
  return [warning('Kubernetes will not accept this issuer', detail)];
}

function checkGroups(roles: readonly TrustedRole[]): Diagnostic[] {
  if (!roles.some(({ subject }) => subject.includes(EVERY_COMPONENT))) return [];
  const detail = `This stack's subjects name a component, so a cluster with only OIDC settings has no group for the whole deployment. There, print bindings for each --component.`;
  return [warning('These bindings need the structured configuration', detail)];
}
