import { Module } from '@nestjs/common';
import { AccessGuard } from './access-guard.js';
import { AccessController } from './access.controller.js';
import { AdminToken } from './admin-token.js';
import { ApiTokens } from './api-tokens.js';
import { JwtSignIn } from './jwt-sign-in.js';
import { TokensController } from './tokens.controller.js';
import { WorkerTokens } from './worker-tokens.js';

@Module({
  controllers: [AccessController, TokensController],
  providers: [AccessGuard, AdminToken, ApiTokens, JwtSignIn, WorkerTokens],
})
export class AccessModule {}
