import { Body, Controller, Get, Module, Post, Put, Sse } from '@nestjs/common';
import { NEVER, startWith } from 'rxjs';
import { z } from 'zod';
import { Requires, TakesWorkerToken } from '../../src/platform/http/route-access.js';
import { AppModule } from '../../src/api/app.module.js';
import { BinaryBody } from '../../src/platform/http/bodies.js';
import { Idempotent } from '../../src/platform/http/idempotent.js';

/** Routes that reach the corners of the HTTP layer. */
@Controller()
export class ProbeController {
  work: () => Promise<unknown> = () => Promise.resolve({});

  @Get('v1/undeclared')
  undeclared() {
    return 'reached';
  }

  @Post('v1/work')
  @Requires('admin')
  @Idempotent()
  doWork() {
    return this.work();
  }

  @Sse('v1/endless')
  @Requires('read')
  endless() {
    return NEVER.pipe(startWith({ data: 'first' }));
  }

  @Post('worker/v1/echo')
  @TakesWorkerToken()
  echo(@Body({ schema: z.custom() }) body: unknown) {
    return { text: JSON.stringify(body) };
  }

  @Put('worker/v1/probe/plan')
  @TakesWorkerToken()
  zip(@BinaryBody('application/zip') bytes: Buffer) {
    return { length: bytes.length };
  }
}

@Module({ imports: [AppModule], controllers: [ProbeController] })
export class ProbeModule {}
