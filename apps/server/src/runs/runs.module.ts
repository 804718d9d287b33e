import { Global, Module } from '@nestjs/common';
import { EventStreams } from './event-streams.js';
import { OutsideValues } from './outside-values.js';
import { Adopting } from './phases/adopting.js';
import { Applying } from './phases/applying.js';
import { Planning } from './phases/planning.js';
import { Publishing } from './phases/publishing.js';
import { Starting } from './phases/starting.js';
import { UnchangedComponents } from './phases/unchanged-components.js';
import { PublishedPreview } from './published-preview.js';
import { Replacements } from './replacements.js';
import { Retention } from './retention.js';
import { Rounds } from './rounds.js';
import { RunEvents } from './run-events.js';
import { RunJobs } from './run-jobs.js';
import { RunStarter } from './run-starter.js';
import { RunViews } from './run-views.js';
import { RunsController } from './runs.controller.js';
import { Scheduler } from './scheduler.js';
import { Verdicts } from './verdicts.js';

const PHASES = [Starting, Planning, Adopting, Applying, Publishing, UnchangedComponents];

@Global()
@Module({
  controllers: [RunsController],
  providers: [
    ...PHASES,
    EventStreams,
    OutsideValues,
    PublishedPreview,
    Replacements,
    Retention,
    Rounds,
    RunEvents,
    RunJobs,
    RunStarter,
    RunViews,
    Scheduler,
    Verdicts,
  ],
  exports: [RunEvents, RunStarter, RunViews, Scheduler],
})
export class RunsModule {}
