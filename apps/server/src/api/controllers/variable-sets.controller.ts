import { Body, Controller, Delete, Get, Param, Post, Put, Query } from '@nestjs/common';
import { z } from 'zod';
import {
  CreateVariableSet,
  type Page,
  pageOf,
  PageQuery,
  Reader,
  SetVariable,
  UnsetVariableQuery,
  VariableCategory,
  VariableSet,
} from '#contracts';
import { isIdentifier } from '#hcl';
import { type VariableAddress, Variables, VariableSetsService } from '../../domains/variable-sets/index.js';
import { type Caller, CurrentCaller, Idempotent, Requires, Returns, ReturnsNothing } from '../../platform/index.js';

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
  constructor(
    private readonly sets: VariableSetsService,
    private readonly variables: Variables,
  ) {}

  @Get()
  @Requires('read', 'any-stack')
  @Returns(pageOf(VariableSet))
  list(@CurrentCaller() caller: Caller, @Query({ schema: PageQuery }) query: PageQuery): Promise<Page<VariableSet>> {
    return this.sets.list(caller, query);
  }

  @Post()
  @Requires('admin')
  @Idempotent()
  @Returns(VariableSet, 201)
  create(
    @CurrentCaller() caller: Caller,
    @Body({ schema: CreateVariableSet }) set: CreateVariableSet,
  ): Promise<VariableSet> {
    return this.sets.create(caller, set);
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
  delete(@CurrentCaller() caller: Caller, @Param('set') set: string): Promise<void> {
    return this.sets.delete(caller, set);
  }

  @Put(':set/variables/:category/:key')
  @Requires('admin')
  @ReturnsNothing()
  setVariable(
    @CurrentCaller() caller: Caller,
    @Param({ schema: VariablePath }) address: VariableAddress,
    @Body({ schema: SetVariable }) variable: SetVariable,
  ): Promise<void> {
    return this.variables.set(caller, address, variable);
  }

  @Delete(':set/variables/:category/:key')
  @Requires('admin')
  @ReturnsNothing()
  deleteVariable(
    @CurrentCaller() caller: Caller,
    @Param({ schema: VariablePath }) address: VariableAddress,
    @Query({ schema: UnsetVariableQuery }) query: UnsetVariableQuery,
  ): Promise<void> {
    return this.variables.unset(caller, address, query);
  }

  @Put(':set/readers/:reader')
  @Requires('admin')
  @ReturnsNothing()
  grant(
    @CurrentCaller() caller: Caller,
    @Param('set') set: string,
    @Param('reader', { schema: Reader }) reader: string,
  ): Promise<void> {
    return this.sets.changeReaders(caller, set, reader, 'granted');
  }

  @Delete(':set/readers/:reader')
  @Requires('admin')
  @ReturnsNothing()
  revoke(@CurrentCaller() caller: Caller, @Param('set') set: string, @Param('reader') reader: string): Promise<void> {
    return this.sets.changeReaders(caller, set, reader, 'revoked');
  }
}
