import { Body, Controller, Get, Header, HttpCode, Param, Post, Put } from '@nestjs/common';
import { Claim, JobResult, Progress, Recovery, StateUpload, type Assignment, type Heartbeat } from '#contracts';
import { Bearer, CurrentWorker, JobCredential, WorkerToken } from '../access/access.js';
import type { WorkerScope } from '../access/worker-tokens.js';
import { BinaryBody } from '../http/bodies.js';
import { EphemeralValues } from './ephemeral-values.js';
import { JobEndings } from './job-endings.js';
import { JobInputs } from './job-inputs.js';
import { JobLeases } from './job-leases.js';
import { JobProgress } from './job-progress.js';
import { JobUploads } from './job-uploads.js';

/** Described in libs/contracts/src/worker.ts. */
@Controller('worker/v1')
export class WorkerApiController {
  constructor(
    private readonly leases: JobLeases,
    private readonly inputs: JobInputs,
    private readonly ephemeralValues: EphemeralValues,
    private readonly uploads: JobUploads,
    private readonly progress: JobProgress,
    private readonly endings: JobEndings,
  ) {}

  @Post('recoveries')
  @WorkerToken()
  @HttpCode(204)
  recover(@Body({ schema: Recovery }) recovery: Recovery): Promise<void> {
    return this.uploads.recover(recovery);
  }

  @Post('jobs/:id/claim')
  @WorkerToken()
  @HttpCode(200)
  async claim(
    @Param('id') id: string,
    @Body({ schema: Claim }) claim: Claim,
    @CurrentWorker() scope: WorkerScope,
  ): Promise<Assignment> {
    return this.inputs.assignment(await this.leases.claim(id, claim, scope));
  }

  @Post('jobs/:id/heartbeat')
  @JobCredential()
  @HttpCode(200)
  heartbeat(@Param('id') id: string, @Bearer() credential: string): Promise<Heartbeat> {
    return this.leases.heartbeat(id, credential);
  }

  @Post('jobs/:id/ephemeral')
  @JobCredential()
  @HttpCode(200)
  @Header('cache-control', 'no-store')
  async ephemeral(@Param('id') id: string, @Bearer() credential: string): Promise<string> {
    return (await this.ephemeralValues.deliver(await this.leases.running(id, credential))).reveal();
  }

  @Get('jobs/:id/archives/:archiveId')
  @JobCredential()
  async archive(
    @Param('id') id: string,
    @Param('archiveId') archiveId: string,
    @Bearer() credential: string,
  ): Promise<Buffer> {
    return this.inputs.archive(await this.leases.running(id, credential), archiveId);
  }

  @Get('jobs/:id/state')
  @JobCredential()
  async state(@Param('id') id: string, @Bearer() credential: string): Promise<string> {
    return this.inputs.state(await this.leases.running(id, credential));
  }

  @Post('jobs/:id/state')
  @JobCredential({ afterLease: true })
  @HttpCode(204)
  async storeState(
    @Param('id') id: string,
    @Bearer() credential: string,
    @Body({ schema: StateUpload }) upload: StateUpload,
  ): Promise<void> {
    return this.uploads.storeState(await this.leases.unreported(id, credential), upload);
  }

  @Get('jobs/:id/plan')
  @JobCredential()
  async plan(@Param('id') id: string, @Bearer() credential: string): Promise<Buffer> {
    return this.inputs.savedPlan(await this.leases.running(id, credential));
  }

  @Put('jobs/:id/plan')
  @JobCredential()
  @HttpCode(204)
  async storePlan(
    @Param('id') id: string,
    @Bearer() credential: string,
    @BinaryBody('application/zip') bundle: Buffer,
  ): Promise<void> {
    return this.uploads.storePlan(await this.leases.running(id, credential), bundle);
  }

  @Post('jobs/:id/progress')
  @JobCredential({ afterLease: true })
  @HttpCode(204)
  async report(
    @Param('id') id: string,
    @Bearer() credential: string,
    @Body({ schema: Progress }) progress: Progress,
  ): Promise<void> {
    return this.progress.append(await this.leases.unreported(id, credential), progress);
  }

  @Post('jobs/:id/result')
  @JobCredential({ afterLease: true })
  @HttpCode(204)
  async finish(
    @Param('id') id: string,
    @Bearer() credential: string,
    @Body({ schema: JobResult }) result: JobResult,
  ): Promise<void> {
    return this.endings.report(await this.leases.held(id, credential), result);
  }
}
