import type { IncomingHttpHeaders } from 'node:http';
import { Body, Controller, Delete, Get, Headers, Param, Patch, Post, Put, Query } from '@nestjs/common';
import {
  ConnectGit,
  GitCommit,
  GitConnection,
  GitReceipt,
  type Page,
  pageOf,
  PageQuery,
  RerunGit,
  UpdateGit,
} from '#contracts';
import { Connections, Hooks } from '../../features/git/index.js';
import {
  BinaryBody,
  type Caller,
  CurrentCaller,
  Idempotent,
  Requires,
  Returns,
  ReturnsNothing,
  SignedBody,
} from '../../platform/index.js';

@Controller('v1')
export class GitController {
  constructor(
    private readonly connections: Connections,
    private readonly hooks: Hooks,
  ) {}

  @Get('stacks/:stack/git')
  @Requires('read')
  @Returns(GitConnection)
  get(@Param('stack') stack: string): Promise<GitConnection> {
    return this.connections.get(stack);
  }

  @Put('stacks/:stack/git')
  @Requires('admin')
  @Returns(GitConnection)
  connect(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Body({ schema: ConnectGit }) request: ConnectGit,
  ): Promise<GitConnection> {
    return this.connections.connect(caller, stack, request);
  }

  @Patch('stacks/:stack/git')
  @Requires('admin')
  @Returns(GitConnection)
  update(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Body({ schema: UpdateGit }) changes: UpdateGit,
  ): Promise<GitConnection> {
    return this.connections.update(caller, stack, changes);
  }

  @Delete('stacks/:stack/git')
  @Requires('admin')
  @ReturnsNothing()
  disconnect(@CurrentCaller() caller: Caller, @Param('stack') stack: string): Promise<void> {
    return this.connections.disconnect(caller, stack);
  }

  @Get('stacks/:stack/git/commits')
  @Requires('read')
  @Returns(pageOf(GitCommit))
  commits(@Param('stack') stack: string, @Query({ schema: PageQuery }) query: PageQuery): Promise<Page<GitCommit>> {
    return this.connections.commits(stack, query);
  }

  @Post('stacks/:stack/git/rerun')
  @Requires('approve')
  @Idempotent()
  @Returns(GitConnection, 202)
  rerun(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Body({ schema: RerunGit }) request: RerunGit,
  ): Promise<GitConnection> {
    return this.connections.rerun(caller, stack, request);
  }

  @Post('git/hooks/:hook')
  @SignedBody()
  @Returns(GitReceipt, 202)
  receive(
    @Param('hook') hook: string,
    @Headers() headers: IncomingHttpHeaders,
    @BinaryBody('application/json') body: Buffer,
  ): Promise<GitReceipt> {
    return this.hooks.receive(hook, headers, body);
  }
}
