import { Module } from '@nestjs/common';
import { AccessGuard } from './access-guard.js';
import { ApiTokens } from './api-tokens.js';

@Module({ providers: [ApiTokens, AccessGuard] })
export class AccessModule {}
