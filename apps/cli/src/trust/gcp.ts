import { quoteString } from '#hcl';
import { checkHttps, warning, type RelyingParty } from './trust.js';

const MAX_SUBJECT_BYTES = 127;

export const gcp: RelyingParty = {
  name: 'Google Cloud',
  audience: 'gcp.workload.identity',
  maxNameLength: 30,
  matchesPatterns: false,

  sharedCode: ({ issuer, audience }) => `
terraform {
  required_providers {
    google = { source = "hashicorp/google" }
  }
}

resource "google_iam_workload_identity_pool" "stackd" {
  workload_identity_pool_id = "stackd"
}

resource "google_iam_workload_identity_pool_provider" "stackd" {
  workload_identity_pool_id          = google_iam_workload_identity_pool.stackd.workload_identity_pool_id
  workload_identity_pool_provider_id = "stackd"
  attribute_mapping                  = { "google.subject" = "assertion.sub" }

  oidc {
    issuer_uri        = ${quoteString(issuer)}
    allowed_audiences = [${quoteString(audience)}]
  }
}

# For the audience in the google provider's external_credentials block.
output "provider_audience" {
  value = "//iam.googleapis.com/\${google_iam_workload_identity_pool_provider.stackd.name}"
}`,

  roleCode: ({ name, operation, subject }) => `
# For each ${operation}. It has no rights until you grant it a role.
resource "google_service_account" "${name}" {
  account_id = "${name}"
}

resource "google_service_account_iam_member" "${name}" {
  service_account_id = google_service_account.${name}.name
  role               = "roles/iam.workloadIdentityUser"
  member             = "principal://iam.googleapis.com/\${google_iam_workload_identity_pool.stackd.name}/subject/${quoteString(subject).slice(1)}
}

output "${name}" {
  value = google_service_account.${name}.email
}`,

  warnings(trust) {
    const bytes = Math.max(...trust.roles.map(({ subject }) => Buffer.byteLength(subject)));
    const detail = `An apply's subject has ${bytes} bytes, and the limit is ${MAX_SUBJECT_BYTES}. Shorten one of the names in it.`;
    const tooLong = bytes > MAX_SUBJECT_BYTES ? [warning('Google Cloud will not accept this subject', detail)] : [];
    return [...checkHttps('Google Cloud', trust), ...tooLong];
  },
};
