import { quoteString } from '#hcl';
import { hyphenatedName } from './role-name.js';
import { checkHttps, warning, type RelyingParty, type TrustedRole, type Trust } from './trust.js';

export const aws: RelyingParty = {
  name: 'AWS',
  audience: 'aws.workload.identity',
  roleName: (parts) => hyphenatedName(parts, 64),
  matchesPatterns: true,

  sharedCode: ({ issuer, audience }) => `
terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

resource "aws_iam_openid_connect_provider" "stackd" {
  url            = ${quoteString(issuer)}
  client_id_list = [${quoteString(audience)}]
}`,

  roleCode: (role, trust) => `
# For each ${role.operation}. It has no rights until you attach a policy.
resource "aws_iam_role" "${role.name}" {
  name = "${role.name}"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = aws_iam_openid_connect_provider.stackd.arn }
      Condition = {
        ${conditions(role, trust)}
      }
    }]
  })
}

output "${role.name}" {
  value = aws_iam_role.${role.name}.arn
}`,

  warnings(trust) {
    const problems = checkHttps('AWS', trust);
    if (problems.length > 0 || new URL(trust.issuer).port === '') return problems;
    return [warning('AWS will not accept this issuer', `${trust.issuer} has a port. Serve --public-url on port 443.`)];
  },
};

function conditions({ subject }: TrustedRole, { issuer, audience }: Trust): string {
  const claim = (name: string, value: string): string =>
    `${quoteString(`${issuer.replace(/^https?:\/\//, '')}:${name}`)} = ${quoteString(value)}`;
  const [aud, sub] = [claim('aud', audience), claim('sub', subject)];
  const lines = subject.includes('*')
    ? [`StringEquals = { ${aud} }`, `StringLike   = { ${sub} }`]
    : ['StringEquals = {', `  ${aud}`, `  ${sub}`, '}'];
  return lines.join(`\n${' '.repeat(8)}`);
}
