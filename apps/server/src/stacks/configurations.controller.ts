import { Controller, Get, Param, Post, Query } from '@nestjs/common';
import { ApiBody, ApiConsumes } from '@nestjs/swagger';
import { UploadedConfiguration, UploadQuery } from '#contracts';
import { CurrentCaller, Requires } from '../access/access.js';
import type { Caller } from '../access/caller.js';
import { BinaryBody } from '../http/bodies.js';
import { Idempotent } from '../http/idempotent.js';
import { Returns } from '../http/returns.js';
import { ConfigurationsService } from './configurations.service.js';

@Controller('v1/stacks/:stack/configurations')
export class ConfigurationsController {
  constructor(private readonly configurations: ConfigurationsService) {}

  @Post()
  @Requires('plan')
  @Idempotent()
  @ApiConsumes('application/gzip')
  @ApiBody({ description: 'A .tar.gz', schema: { type: 'string', format: 'binary' } })
  @Returns(UploadedConfiguration, 201)
  upload(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Query({ schema: UploadQuery }) query: UploadQuery,
    @BinaryBody('application/gzip') archive: Buffer,
  ): Promise<UploadedConfiguration> {
    return this.configurations.upload(caller, stack, query, archive);
  }

  @Get(':id')
  @Requires('read')
  @Returns(UploadedConfiguration)
  get(@Param('stack') stack: string, @Param('id') id: string): Promise<UploadedConfiguration> {
    return this.configurations.get(stack, id);
  }
}
