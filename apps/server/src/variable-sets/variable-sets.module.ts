import { Global, Module } from '@nestjs/common';
import { VariableSetsController } from './variable-sets.controller.js';
import { VariableSetsService } from './variable-sets.service.js';

@Global()
@Module({ controllers: [VariableSetsController], providers: [VariableSetsService], exports: [VariableSetsService] })
export class VariableSetsModule {}
