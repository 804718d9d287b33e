import { Controller, Get, Header } from '@nestjs/common';
import type { JWK } from 'jose';
import { Claims, PublishedKeys, SIGNING_ALGORITHM } from '../../domains/identity/index.js';
import { Open, PublicUrl, ReturnsMedia } from '../../platform/index.js';

const CACHING = 'public, max-age=300';

@Controller('.well-known')
export class DiscoveryController {
  constructor(
    private readonly publicUrl: PublicUrl,
    private readonly published: PublishedKeys,
  ) {}

  @Get('openid-configuration')
  @Open()
  @Header('cache-control', CACHING)
  @ReturnsMedia('application/json')
  configuration(): object {
    return discoveryDocument(this.publicUrl.root);
  }

  @Get('jwks.json')
  @Open()
  @Header('cache-control', CACHING)
  @ReturnsMedia('application/json')
  keys(): { keys: readonly JWK[] } {
    return { keys: this.published.keys };
  }
}

function discoveryDocument(issuer: string): object {
  return {
    issuer,
    jwks_uri: `${issuer}/.well-known/jwks.json`,
    response_types_supported: ['id_token'],
    subject_types_supported: ['public'],
    scopes_supported: ['openid'],
    id_token_signing_alg_values_supported: [SIGNING_ALGORITHM],
    claims_supported: Object.keys(Claims.shape),
  };
}
