import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Ephemeral, subjectOf, TOKEN_BACKDATE_SECONDS } from '#contracts';
import { Metrics, now, PublicUrl, Settings } from '../../platform/index.js';
import type { Claims } from './claims.js';
import { SigningKeys } from './signing-keys.js';

/** Every field comes from a job's row, never from a request. */
export interface TokenRequest {
  audience: string[];
  operation: 'plan' | 'apply';
  stack: { id: string; name: string; project: string; componentInSubject?: boolean };
  deployment: string;
  component: string;
  runId: string;
  planId: string;
  expiresAt: Date;
}

@Injectable()
export class TokenIssuer {
  constructor(
    private readonly settings: Settings,
    private readonly keys: SigningKeys,
    private readonly metrics: Metrics,
    private readonly publicUrl: PublicUrl,
  ) {}

  async mint(request: TokenRequest): Promise<{ token: Ephemeral<string>; claims: Claims }> {
    const claims = this.#claimsFor(request);
    const token = new Ephemeral(await this.keys.sign(claims));
    this.metrics.tokenMinted(request.operation);
    return { token, claims };
  }

  #claimsFor({ audience, operation, stack, deployment, component, runId, planId, expiresAt }: TokenRequest): Claims {
    const { organization } = this.settings;
    const issuedAt = Math.floor(now().getTime() / 1000) - TOKEN_BACKDATE_SECONDS;
    return {
      iss: this.publicUrl.root,
      sub: subjectOf({
        organization,
        project: stack.project,
        stack: stack.name,
        deployment,
        component: stack.componentInSubject ? component : undefined,
        operation,
      }),
      aud: audience.length === 1 ? audience.join() : audience,
      jti: randomUUID(),
      iat: issuedAt,
      nbf: issuedAt,
      exp: Math.floor(expiresAt.getTime() / 1000),
      terraform_operation: operation,
      // Organizations and projects are only names here, so their ids are made of those.
      terraform_organization_id: `org-${organization}`,
      terraform_organization_name: organization,
      terraform_project_id: `prj-${stack.project}`,
      terraform_project_name: stack.project,
      terraform_stack_id: stack.id,
      terraform_stack_name: stack.name,
      terraform_stack_deployment_name: deployment,
      terraform_component: component,
      terraform_run_id: runId,
      terraform_plan_id: planId,
    };
  }
}
