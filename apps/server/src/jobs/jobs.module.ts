import { Global, Module } from '@nestjs/common';
import { ApplyRisks } from './apply-risks.js';
import { EphemeralValues } from './ephemeral-values.js';
import { JobArtifacts } from './job-artifacts.js';
import { JobEndings } from './job-endings.js';
import { JobInputs } from './job-inputs.js';
import { JobLeases } from './job-leases.js';
import { JobProgress } from './job-progress.js';
import { JobStore } from './job-store.js';
import { JobUploads } from './job-uploads.js';
import { JobsController } from './jobs.controller.js';
import { JobsService } from './jobs.service.js';
import { Reconciler } from './reconciler.js';
import { Restores } from './restores.js';
import { WorkerApiController } from './worker-api.controller.js';

@Global()
@Module({
  controllers: [JobsController, WorkerApiController],
  providers: [
    ApplyRisks,
    EphemeralValues,
    JobArtifacts,
    JobEndings,
    JobInputs,
    JobLeases,
    JobProgress,
    JobStore,
    JobUploads,
    JobsService,
    Reconciler,
    Restores,
  ],
  exports: [JobArtifacts, JobLeases, JobStore],
})
export class JobsModule {}
