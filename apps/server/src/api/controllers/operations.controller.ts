import { Controller, Get, Header } from '@nestjs/common';
import { Registry } from 'prom-client';
import { Health } from '#contracts';
import { Metrics, Open, Readiness, Requires, Returns, ReturnsMedia } from '../../platform/index.js';

@Controller()
export class OperationsController {
  constructor(
    private readonly readiness: Readiness,
    private readonly metrics: Metrics,
  ) {}

  @Get('healthz')
  @Open()
  @Returns(Health)
  health(): Health {
    return { status: 'ok' };
  }

  @Get('readyz')
  @Open()
  @Returns(Health)
  ready(): Promise<Health> {
    return this.readiness.check();
  }

  @Get('metrics')
  @Requires('read')
  @Header('content-type', Registry.PROMETHEUS_CONTENT_TYPE)
  @ReturnsMedia('text/plain')
  scrape(): Promise<string> {
    return this.metrics.scrape();
  }
}
