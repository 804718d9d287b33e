import { Module } from '@nestjs/common';
import { AdminToken } from './admin-token.js';
import { ApiTokens } from './api-tokens.js';
import { JwtSignIn } from './jwt-sign-in.js';
import { WorkerTokens } from './worker-tokens.js';

@Module({
  providers: [AdminToken, ApiTokens, JwtSignIn, WorkerTokens],
  exports: [ApiTokens, JwtSignIn, WorkerTokens],
})
export class AccessModule {}
