import { TOKEN_BACKDATE_SECONDS, type Diagnostic } from '#contracts';
import { quoteString } from '#hcl';
import { hyphenatedName } from './role-name.js';
import { checkHttps, warning, type RelyingParty, type Trust } from './trust.js';

const MAX_SUBJECT_BYTES = 127;
const MAX_TOKEN_HOURS = 24;

export const gcp: RelyingParty = {
  name: 'Google Cloud',
  audience: 'gcp.workload.identity',
  roleName: (parts) => hyphenatedName(parts, 30),
  matchesPatterns: false,

  sharedCode: ({ issuer, audience }) => `
terraform {
  required_providers {
    google = { source = "hashicorp/google" }
  }
}

# All of this goes in the provider's project: set GOOGLE_PROJECT, or add a provider block.
resource "google_project_service" "stackd" {
  for_each           = toset(["cloudresourcemanager", "iam", "iamcredentials", "sts"])
  service            = "\${each.key}.googleapis.com"
  disable_on_destroy = false
}

resource "google_iam_workload_identity_pool" "stackd" {
  workload_identity_pool_id = "stackd"
  depends_on                = [google_project_service.stackd]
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
  depends_on = [google_iam_workload_identity_pool.stackd]
}

resource "google_service_account_iam_member" "${name}" {
  service_account_id = google_service_account.${name}.name
  role               = "roles/iam.workloadIdentityUser"
  member             = "principal://iam.googleapis.com/\${google_iam_workload_identity_pool.stackd.name}/subject/${quoteString(subject).slice(1)}
}

output "${name}" {
  value = google_service_account.${name}.email
}`,

  warnings: (trust) => [...checkHttps('Google Cloud', trust), ...checkSubjects(trust), ...checkLifetimes(trust)],
};

function checkSubjects({ roles }: Trust): Diagnostic[] {
  const bytes = Math.max(...roles.map(({ subject }) => Buffer.byteLength(subject)));
  if (bytes <= MAX_SUBJECT_BYTES) return [];
  const detail = `An apply's subject has ${bytes} bytes, and the limit is ${MAX_SUBJECT_BYTES}. Shorten one of the names in it.`;
  return [warning('Google Cloud will not accept this subject', detail)];
}

function checkLifetimes({ roles }: Trust): Diagnostic[] {
  const longest = MAX_TOKEN_HOURS * 3600 - TOKEN_BACKDATE_SECONDS;
  return roles
    .filter(({ seconds }) => seconds > longest)
    .map(({ operation }) => {
      const detail = `A token lasts as long as its job may, and the limit is ${MAX_TOKEN_HOURS} hours. Lower the server's --${operation}-time-limit-seconds to ${longest} or less.`;
      return warning(`Google Cloud will not accept the tokens of each ${operation}`, detail);
    });
}
