import { Body, Controller, Get, HttpCode, Param, Post, Put, type StreamableFile } from '@nestjs/common';
import { Claim, JobResult, Progress, Recovery, StateUpload, type Assignment, type Heartbeat } from '#contracts';
import { Bearer, CurrentJob, CurrentWorker, JobCredential, WorkerToken } from '../access/access.js';
import type { WorkerScope } from '../access/worker-tokens.js';
import { BinaryBody } from '../http/bodies.js';
import { archiveResponse } from '../stacks/archive-response.js';
import { EphemeralValues } from './ephemeral-values.js';
import { JobEndings } from './job-endings.js';
import { JobInputs } from './job-inputs.js';
import { JobLeases, unreported, type HeldJob } from './job-leases.js';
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
  async heartbeat(@CurrentJob() job: HeldJob): Promise<Heartbeat> {
    await this.leases.renew(job);
    return { stop: await this.endings.stopFor(job) };
  }

  @Post('jobs/:id/engine')
  @JobCredential()
  @HttpCode(204)
  engineStarts(@CurrentJob() job: HeldJob): Promise<void> {
    return this.leases.admitEngine(job);
  }

  /** Looks at the lease again, or a request that was held open could get a token after it. */
  @Post('jobs/:id/ephemeral')
  @JobCredential()
  @HttpCode(200)
  async ephemeral(@Param('id') id: string, @Bearer() credential: string): Promise<string> {
    return (await this.ephemeralValues.deliver(await this.leases.running(id, credential))).reveal();
  }

  @Get('jobs/:id/archives/:archiveId')
  @JobCredential()
  async archive(@CurrentJob() job: HeldJob, @Param('archiveId') archiveId: string): Promise<StreamableFile> {
    return archiveResponse(await this.inputs.archive(job, archiveId));
  }

  @Post('jobs/:id/state')
  @JobCredential({ afterLease: true })
  @HttpCode(204)
  async storeState(
    @Param('id') id: string,
    @Bearer() credential: string,
    @Body({ schema: StateUpload }) upload: StateUpload,
  ): Promise<void> {
    return this.uploads.storeState(unreported(await this.leases.held(id, credential)), upload);
  }

  @Get('jobs/:id/plan')
  @JobCredential()
  plan(@CurrentJob() job: HeldJob): Promise<Buffer> {
    return this.inputs.savedPlan(job);
  }

  @Put('jobs/:id/plan')
  @JobCredential()
  @HttpCode(204)
  storePlan(@CurrentJob() job: HeldJob, @BinaryBody('application/zip') bundle: Buffer): Promise<void> {
    return this.uploads.storePlan(job, bundle);
  }

  @Post('jobs/:id/progress')
  @JobCredential({ afterLease: true })
  @HttpCode(204)
  report(@CurrentJob() job: HeldJob, @Body({ schema: Progress }) progress: Progress): Promise<void> {
    return this.progress.append(unreported(job), progress);
  }

  @Post('jobs/:id/result')
  @JobCredential({ afterLease: true })
  @HttpCode(204)
  finish(@CurrentJob() job: HeldJob, @Body({ schema: JobResult }) result: JobResult): Promise<void> {
    return this.endings.report(job, result);
  }
}
