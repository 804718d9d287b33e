import { Module } from '@nestjs/common';
import { AccessModule } from '../access/index.js';
import { DeploymentsModule } from '../deployments/index.js';
import { IdentityModule } from '../identity/index.js';
import { PoliciesModule } from '../policies/index.js';
import { StacksModule } from '../stacks/index.js';
import { VariableSetsModule } from '../variable-sets/index.js';
import { WorkersModule } from '../workers/index.js';
import { Claims } from './dispatch/claims.js';
import { Dispatcher } from './dispatch/dispatcher.js';
import { ApplyRisks } from './jobs/apply-risks.js';
import { EphemeralValues } from './jobs/ephemeral-values.js';
import { Inspections } from './jobs/inspections.js';
import { JobEndings } from './jobs/job-endings.js';
import { JobInputs } from './jobs/job-inputs.js';
import { JobLeases } from './jobs/job-leases.js';
import { JobUploads } from './jobs/job-uploads.js';
import { JobViews } from './jobs/job-views.js';
import { Reconciler } from './jobs/reconciler.js';
import { RunCreator } from './machine/run-creator.js';
import { RunEffects } from './machine/run-effects.js';
import { RunTransactions } from './machine/run-transactions.js';
import { RunWaker } from './machine/run-waker.js';
import { Admission } from './phases/admission.js';
import { Applying } from './phases/applying.js';
import { ChangeTracker } from './phases/change-tracker.js';
import { Moving } from './phases/moving.js';
import { OutsideValues } from './phases/outside-values.js';
import { Planning } from './phases/planning.js';
import { PolicyGate } from './phases/policy-gate.js';
import { PublishedPreview } from './phases/published-preview.js';
import { Publishing } from './phases/publishing.js';
import { Pushing } from './phases/pushing.js';
import { RunJobs } from './phases/run-jobs.js';
import { Scheduler } from './phases/scheduler.js';
import { Starting } from './phases/starting.js';
import { SupersededSettings } from './phases/superseded-settings.js';
import { UnappliedPlans } from './phases/unapplied-plans.js';
import { EventStreams } from './runs/event-streams.js';
import { Promotions } from './runs/promotions.js';
import { Replacements } from './runs/replacements.js';
import { Restores } from './runs/restores.js';
import { Retries } from './runs/retries.js';
import { Rollbacks } from './runs/rollbacks.js';
import { RunCommands } from './runs/run-commands.js';
import { RunRetention } from './runs/run-retention.js';
import { RunSecrets } from './runs/run-secrets.js';
import { RunStarter } from './runs/run-starter.js';
import { RunViews } from './runs/run-views.js';
import { Selections } from './runs/selections.js';
import { Dependencies } from './store/dependencies.js';
import { JobArtifacts } from './store/job-artifacts.js';
import { JobOffers } from './store/job-offers.js';
import { JobProgress } from './store/job-progress.js';
import { JobStore } from './store/job-store.js';
import { MovedStates } from './store/moved-states.js';
import { Rounds } from './store/rounds.js';
import { RunEvents } from './store/run-events.js';
import { RunStore } from './store/run-store.js';

const STORES = [Dependencies, JobArtifacts, JobOffers, JobStore, MovedStates, Rounds, RunStore];
const MACHINE = [RunCreator, RunEffects, RunTransactions, RunWaker];
const PHASES = [
  Admission,
  Applying,
  ChangeTracker,
  Moving,
  OutsideValues,
  Planning,
  PolicyGate,
  PublishedPreview,
  Publishing,
  Pushing,
  RunJobs,
  Scheduler,
  Starting,
  SupersededSettings,
  UnappliedPlans,
];
const BACKGROUND = [ApplyRisks, Claims, Inspections, Promotions, Reconciler, Replacements, Restores, Selections];

const FOR_CLIENTS = [
  EventStreams,
  JobViews,
  Retries,
  Rollbacks,
  RunCommands,
  RunEvents,
  RunRetention,
  RunSecrets,
  RunStarter,
  RunViews,
];
const FOR_WORKERS = [Dispatcher, EphemeralValues, JobEndings, JobInputs, JobLeases, JobProgress, JobUploads];

/** Runs and their jobs. */
@Module({
  imports: [
    AccessModule,
    DeploymentsModule,
    IdentityModule,
    PoliciesModule,
    StacksModule,
    VariableSetsModule,
    WorkersModule,
  ],
  providers: [...FOR_CLIENTS, ...FOR_WORKERS, ...STORES, ...MACHINE, ...PHASES, ...BACKGROUND],
  exports: [...FOR_CLIENTS, ...FOR_WORKERS],
})
export class ExecutionModule {}
