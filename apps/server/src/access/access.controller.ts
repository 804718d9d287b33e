import { Controller, Get } from '@nestjs/common';
import { Me, SignInMethods } from '#contracts';
import { Returns } from '../http/returns.js';
import { CurrentCaller, Open, Requires } from './access.js';
import type { Caller } from './caller.js';
import { JwtSignIn } from './jwt-sign-in.js';

@Controller('v1')
export class AccessController {
  constructor(private readonly jwts: JwtSignIn) {}

  @Get('sign-in')
  @Open()
  @Returns(SignInMethods)
  signInMethods(): SignInMethods {
    return this.jwts.methods();
  }

  @Get('me')
  @Requires('read', 'any-stack')
  @Returns(Me)
  me(@CurrentCaller() { actor, grants, expiresAt }: Caller): Me {
    return { actor, grants, expiresAt: expiresAt?.toISOString() ?? null };
  }
}
