import { Module } from '@nestjs/common';
import { DriftChecks } from './drift-checks.js';
import { DriftSchedule } from './drift-schedule.js';
import { DriftController } from './drift.controller.js';

@Module({ controllers: [DriftController], providers: [DriftChecks, DriftSchedule] })
export class DriftModule {}
