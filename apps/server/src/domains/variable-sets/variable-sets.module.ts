import { Module } from '@nestjs/common';
import { VariableSetsService } from './variable-sets.service.js';
import { Variables } from './variables.js';

@Module({
  providers: [Variables, VariableSetsService],
  exports: [Variables, VariableSetsService],
})
export class VariableSetsModule {}
