import { Body, Controller, Delete, Get, Param, Post, Put, Query } from '@nestjs/common';
import { z } from 'zod';
import {
  CreateVariableSet,
  pageOf,
  PageQuery,
  SetVariable,
  VariableCategory,
  VariableSet,
  type Page,
} from '#contracts';
import { isIdentifier } from '#hcl';
import { Requires } from '../access/access.js';
import { Idempotent } from '../http/idempotent.js';
import { Returns, ReturnsNothing } from '../http/returns.js';
import { VariableSetsService, type VariableAddress } from './variable-sets.service.js';

const VariablePath = z.object({
  set: z.string(),
  category: VariableCategory,
  key: z
    .string()
    .max(200)
    .refine(isIdentifier, 'must start with a letter or "_", then have letters, digits, "_" or "-"'),
});

@Controller('v1/variable-sets')
export class VariableSetsController {
  constructor(private readonly sets: VariableSetsService) {}

  @Get()
  @Requires('read')
  @Returns(pageOf(VariableSet))
  list(@Query({ schema: PageQuery }) query: PageQuery): Promise<Page<VariableSet>> {
    return this.sets.list(query);
  }

  @Post()
  @Requires('admin')
  @Idempotent()
  @Returns(VariableSet, 201)
  create(@Body({ schema: CreateVariableSet }) set: CreateVariableSet): Promise<VariableSet> {
    return this.sets.create(set);
  }

  @Get(':set')
  @Requires('read')
  @Returns(VariableSet)
  get(@Param('set') set: string): Promise<VariableSet> {
    return this.sets.get(set);
  }

  @Delete(':set')
  @Requires('admin')
  @ReturnsNothing()
  delete(@Param('set') set: string): Promise<void> {
    return this.sets.delete(set);
  }

  @Put(':set/variables/:category/:key')
  @Requires('admin')
  @ReturnsNothing()
  setVariable(
    @Param({ schema: VariablePath }) address: VariableAddress,
    @Body({ schema: SetVariable }) variable: SetVariable,
  ): Promise<void> {
    return this.sets.setVariable(address, variable);
  }

  @Delete(':set/variables/:category/:key')
  @Requires('admin')
  @ReturnsNothing()
  deleteVariable(@Param({ schema: VariablePath }) address: VariableAddress): Promise<void> {
    return this.sets.deleteVariable(address);
  }
}
