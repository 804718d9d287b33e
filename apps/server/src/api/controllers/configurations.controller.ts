import { Controller, Get, Param, Post, Query, type StreamableFile } from '@nestjs/common';
import { ApiBody, ApiConsumes } from '@nestjs/swagger';
import {
  ArchiveQuery,
  ConfigurationDiff,
  ConfigurationSummary,
  DiffQuery,
  type Page,
  pageOf,
  PageQuery,
  UploadedConfiguration,
  UploadQuery,
} from '#contracts';
import type { Spool } from '#sources';
import { ConfigurationFiles, ConfigurationsService } from '../../domains/stacks/index.js';
import {
  BinaryBody,
  type Caller,
  CurrentCaller,
  Idempotent,
  Requires,
  Returns,
  ReturnsMedia,
} from '../../platform/index.js';
import { ConfigurationViews } from '../views/configuration-views.js';
import { archiveResponse } from './archive-response.js';

@Controller('v1/stacks/:stack/configurations')
export class ConfigurationsController {
  constructor(
    private readonly configurations: ConfigurationsService,
    private readonly files: ConfigurationFiles,
    private readonly views: ConfigurationViews,
  ) {}

  @Get()
  @Requires('read')
  @Returns(pageOf(ConfigurationSummary))
  list(
    @Param('stack') stack: string,
    @Query({ schema: PageQuery }) query: PageQuery,
  ): Promise<Page<ConfigurationSummary>> {
    return this.views.list(stack, query);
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
    return this.views.get(stack, id);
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
    return this.views.diff(caller, stack, id, deployment);
  }
}
