import { Module } from '@nestjs/common';
import { DeploymentsModule } from '../../domains/deployments/index.js';
import { ExecutionModule } from '../../domains/execution/index.js';
import { StacksModule } from '../../domains/stacks/index.js';
import { CommitRunner } from './commit-runner.js';
import { Connections } from './connections.js';
import { Hooks } from './hooks.js';
import { RefWatcher } from './ref-watcher.js';
import { Replanner } from './replanner.js';
import { Reporter } from './reporter.js';
import { TrackedRefs } from './tracked-refs.js';

@Module({
  imports: [DeploymentsModule, ExecutionModule, StacksModule],
  providers: [CommitRunner, Connections, Hooks, RefWatcher, Replanner, Reporter, TrackedRefs],
  exports: [Connections, Hooks],
})
export class GitModule {}
