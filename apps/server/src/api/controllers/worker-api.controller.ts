import { Body, Controller, Delete, Get, HttpCode, Param, Post, Put, Res, type StreamableFile } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import {
  type Assignment,
  Claim,
  type Heartbeat,
  JobResult,
  PlanJsonUpload,
  Progress,
  Recovery,
  StateUpload,
} from '#contracts';
import type { WorkerScope } from '../../domains/access/index.js';
import {
  Dispatcher,
  EphemeralValues,
  type HeldJob,
  JobEndings,
  JobInputs,
  JobLeases,
  JobProgress,
  JobUploads,
  unreported,
} from '../../domains/execution/index.js';
import { Bearer, BinaryBody, TakesJobCredential, TakesWorkerToken } from '../../platform/index.js';
import { archiveResponse } from './archive-response.js';
import { CurrentJob, CurrentWorker } from './worker-parameters.js';

/** Described in libs/contracts/src/worker.ts. */
@Controller('worker/v1')
export class WorkerApiController {
  constructor(
    private readonly dispatcher: Dispatcher,
    private readonly leases: JobLeases,
    private readonly inputs: JobInputs,
    private readonly ephemeralValues: EphemeralValues,
    private readonly uploads: JobUploads,
    private readonly progress: JobProgress,
    private readonly endings: JobEndings,
  ) {}

  @Post('recoveries')
  @TakesWorkerToken()
  @HttpCode(204)
  recover(@Body({ schema: Recovery }) recovery: Recovery): Promise<void> {
    return this.uploads.recover(recovery);
  }

  @Post('workers/:id/claims')
  @TakesWorkerToken()
  @HttpCode(200)
  async claim(
    @Param('id') workerId: string,
    @Body({ schema: Claim }) claim: Claim,
    @CurrentWorker() scope: WorkerScope,
    @Bearer() token: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Assignment | undefined> {
    const job = await this.dispatcher.claim({ ...claim, workerId, scope, token }, reply.raw);
    if (!job) void reply.status(204);
    return job && this.inputs.assignment(job);
  }

  @Delete('workers/:id/claims')
  @TakesWorkerToken()
  @HttpCode(204)
  withdraw(@Param('id') workerId: string, @CurrentWorker() scope: WorkerScope): Promise<void> {
    return this.dispatcher.withdraw({ workerId, scope });
  }

  @Post('jobs/:id/heartbeat')
  @TakesJobCredential()
  @HttpCode(200)
  async heartbeat(@CurrentJob() job: HeldJob): Promise<Heartbeat> {
    await this.leases.renew(job);
    return { stop: await this.endings.stopFor(job) };
  }

  @Post('jobs/:id/engine')
  @TakesJobCredential()
  @HttpCode(204)
  engineStarts(@CurrentJob() job: HeldJob): Promise<void> {
    return this.leases.admitEngine(job);
  }

  /** Looks at the lease again, or a request that was held open could get a token after it. */
  @Post('jobs/:id/ephemeral')
  @TakesJobCredential()
  @HttpCode(200)
  async ephemeral(@Param('id') id: string, @Bearer() credential: string): Promise<string> {
    return (await this.ephemeralValues.deliver(await this.leases.running(id, credential))).reveal();
  }

  @Get('jobs/:id/archives/:archiveId')
  @TakesJobCredential()
  async archive(@CurrentJob() job: HeldJob, @Param('archiveId') archiveId: string): Promise<StreamableFile> {
    return archiveResponse(await this.inputs.archive(job, archiveId));
  }

  @Post('jobs/:id/state')
  @TakesJobCredential({ afterLease: true })
  @HttpCode(204)
  async storeState(
    @Param('id') id: string,
    @Bearer() credential: string,
    @Body({ schema: StateUpload }) upload: StateUpload,
  ): Promise<void> {
    return this.uploads.storeState(unreported(await this.leases.held(id, credential)), upload);
  }

  @Get('jobs/:id/plan')
  @TakesJobCredential()
  async plan(@CurrentJob() job: HeldJob): Promise<Buffer> {
    const [bundle] = await Promise.all([this.inputs.savedPlan(job), this.leases.admitPlan(job)]);
    return bundle;
  }

  @Put('jobs/:id/plan')
  @TakesJobCredential()
  @HttpCode(204)
  storePlan(@CurrentJob() job: HeldJob, @BinaryBody('application/zip') bundle: Buffer): Promise<void> {
    return this.uploads.storePlan(job, bundle);
  }

  @Put('jobs/:id/plan-json')
  @TakesJobCredential()
  @HttpCode(204)
  storePlanJson(@CurrentJob() job: HeldJob, @Body({ schema: PlanJsonUpload }) upload: PlanJsonUpload): Promise<void> {
    return this.uploads.storePlanJson(job, upload);
  }

  @Post('jobs/:id/progress')
  @TakesJobCredential({ afterLease: true })
  @HttpCode(204)
  report(@CurrentJob() job: HeldJob, @Body({ schema: Progress }) progress: Progress): Promise<void> {
    return this.progress.append(unreported(job), progress);
  }

  @Post('jobs/:id/result')
  @TakesJobCredential({ afterLease: true })
  @HttpCode(204)
  finish(@CurrentJob() job: HeldJob, @Body({ schema: JobResult }) result: JobResult): Promise<void> {
    return this.endings.report(job, result);
  }
}
