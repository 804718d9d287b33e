import { quoteString } from '#hcl';
import { hyphenatedName } from './role-name.js';
import type { RelyingParty } from './trust.js';

export const vault: RelyingParty = {
  name: 'Vault',
  audience: 'vault.workload.identity',
  roleName: (parts) => hyphenatedName(parts, 128),
  matchesPatterns: true,

  sharedCode: ({ issuer }) => `
terraform {
  required_providers {
    vault = { source = "hashicorp/vault" }
  }
}

resource "vault_jwt_auth_backend" "stackd" {
  path               = "stackd"
  oidc_discovery_url = ${quoteString(issuer)}
  bound_issuer       = ${quoteString(issuer)}
}`,

  roleCode: ({ name, operation, subject, seconds }, { audience }) => `
# For each ${operation}. Its rights are those of the policy of the same name, which is yours to write.
resource "vault_jwt_auth_backend_role" "${name}" {
  backend           = vault_jwt_auth_backend.stackd.path
  role_name         = "${name}"
  role_type         = "jwt"
  user_claim        = "sub"
  bound_audiences   = [${quoteString(audience)}]
  bound_claims      = { sub = ${quoteString(subject)} }
  bound_claims_type = "${subject.includes('*') ? 'glob' : 'string'}"
  token_policies    = ["${name}"]
  token_ttl         = ${seconds}
  token_max_ttl     = ${seconds}
}`,

  warnings: () => [],
};
