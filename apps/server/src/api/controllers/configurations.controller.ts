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
  @Requires('read', 'any-deployment')
  @Returns(pageOf(ConfigurationSummary))
  list(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Query({ schema: PageQuery }) query: PageQuery,
  ): Promise<Page<ConfigurationSummary>> {
    return this.views.list(caller, stack, query);
  }

  @Post()
  @Requires('plan', 'any-deployment')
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
  @Requires('read', 'any-deployment')
  @Returns(UploadedConfiguration)
  get(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('id') id: string,
  ): Promise<UploadedConfiguration> {
    return this.views.get(caller, stack, id);
  }

  @Get(':id/archive')
  @Requires('approve', 'any-deployment')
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
  @Requires('approve', 'any-deployment')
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
