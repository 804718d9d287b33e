import { Controller, Get, Param, Post, Query, type StreamableFile } from '@nestjs/common';
import { ApiBody, ApiConsumes } from '@nestjs/swagger';
import {
  ArchiveQuery,
  ConfigurationDiff,
  ConfigurationSummary,
  DiffQuery,
  pageOf,
  PageQuery,
  UploadedConfiguration,
  UploadQuery,
  type Page,
} from '#contracts';
import type { Spool } from '#sources';
import { CurrentCaller, Requires } from '../access/access.js';
import type { Caller } from '../access/caller.js';
import { BinaryBody } from '../http/bodies.js';
import { Idempotent } from '../http/idempotent.js';
import { Returns, ReturnsMedia } from '../http/returns.js';
import { archiveResponse } from './archive-response.js';
import { ConfigurationFiles } from './configuration-files.js';
import { ConfigurationsService } from './configurations.service.js';

@Controller('v1/stacks/:stack/configurations')
export class ConfigurationsController {
  constructor(
    private readonly configurations: ConfigurationsService,
    private readonly files: ConfigurationFiles,
  ) {}

  @Get()
  @Requires('read')
  @Returns(pageOf(ConfigurationSummary))
  list(
    @Param('stack') stack: string,
    @Query({ schema: PageQuery }) query: PageQuery,
  ): Promise<Page<ConfigurationSummary>> {
    return this.configurations.list(stack, query);
  }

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
    @BinaryBody('application/gzip') archive: Spool,
  ): Promise<UploadedConfiguration> {
    return this.configurations.upload(caller, stack, query, archive);
  }

  @Get(':id')
  @Requires('read')
  @Returns(UploadedConfiguration)
  get(@Param('stack') stack: string, @Param('id') id: string): Promise<UploadedConfiguration> {
    return this.configurations.get(stack, id);
  }

  @Get(':id/archive')
  @Requires('approve')
  @ReturnsMedia('application/gzip')
  async download(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('id') id: string,
    @Query({ schema: ArchiveQuery }) { source }: ArchiveQuery,
  ): Promise<StreamableFile> {
    return archiveResponse(await this.files.download(caller, stack, id, source));
  }

  @Get(':id/diff')
  @Requires('approve')
  @Returns(ConfigurationDiff)
  diff(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('id') id: string,
    @Query({ schema: DiffQuery }) { deployment }: DiffQuery,
  ): Promise<ConfigurationDiff> {
    return this.files.diff(caller, stack, id, deployment);
  }
}
