import { Global, Module } from '@nestjs/common';
import { VariableSetsController } from './variable-sets.controller.js';
import { VariableSetsService } from './variable-sets.service.js';
import { Variables } from './variables.js';

@Global()
@Module({ controllers: [VariableSetsController], providers: [VariableSetsService, Variables], exports: [Variables] })
export class VariableSetsModule {}
