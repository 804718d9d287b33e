import { Module } from '@nestjs/common';
import { CommitRunner } from './commit-runner.js';
import { Connections } from './connections.js';
import { Follower } from './follower.js';
import { GitController } from './git.controller.js';
import { Hooks } from './hooks.js';
import { Lines } from './lines.js';
import { Reporter } from './reporter.js';
import { Superseded } from './superseded.js';

@Module({
  controllers: [GitController],
  providers: [CommitRunner, Connections, Follower, Hooks, Lines, Reporter, Superseded],
})
export class GitModule {}
