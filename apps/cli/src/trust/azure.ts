import { quoteString } from '#hcl';
import { hyphenatedName } from './role-name.js';
import { checkHttps, type RelyingParty } from './trust.js';

export const azure: RelyingParty = {
  name: 'Azure',
  audience: 'api://AzureADTokenExchange',
  roleName: (parts) => hyphenatedName(parts, 120),
  matchesPatterns: false,

  sharedCode: () => `
terraform {
  required_providers {
    azuread = { source = "hashicorp/azuread", version = ">= 3.0" }
  }
}`,

  roleCode: ({ name, operation, subject }, { issuer, audience }) => `
# For each ${operation}. It has no rights until you assign a role to its service principal.
resource "azuread_application" "${name}" {
  display_name = "${name}"
}

resource "azuread_service_principal" "${name}" {
  client_id = azuread_application.${name}.client_id
}

resource "azuread_application_federated_identity_credential" "${name}" {
  application_id = azuread_application.${name}.id
  display_name   = "stackd"
  issuer         = ${quoteString(issuer)}
  audiences      = [${quoteString(audience)}]
  subject        = ${quoteString(subject)}
}

output "${name}" {
  value = azuread_application.${name}.client_id
}`,

  warnings: (trust) => checkHttps('Azure', trust),
};
