import { Controller, Get } from '@nestjs/common';
import { Me, SignInMethods } from '#contracts';
import { JwtSignIn } from '../../domains/access/index.js';
import { type Caller, CurrentCaller, Open, Requires, Returns } from '../../platform/index.js';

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
