import { Body, Controller, Delete, Get, Param, Patch, Post, Put, Query } from '@nestjs/common';
import { CreateStack, type Page, pageOf, PageQuery, Reader, Stack, StackOrigin, UpdateStack } from '#contracts';
import { StacksService } from '../../domains/stacks/index.js';
import { type Caller, CurrentCaller, Idempotent, Requires, Returns, ReturnsNothing } from '../../platform/index.js';

@Controller('v1/stacks')
export class StacksController {
  constructor(private readonly stacks: StacksService) {}

  @Get()
  @Requires('read', 'any-stack')
  @Returns(pageOf(Stack))
  list(@CurrentCaller() caller: Caller, @Query({ schema: PageQuery }) query: PageQuery): Promise<Page<Stack>> {
    return this.stacks.list(caller, query);
  }

  @Post()
  @Requires('admin')
  @Idempotent()
  @Returns(Stack, 201)
  create(@CurrentCaller() caller: Caller, @Body({ schema: CreateStack }) stack: CreateStack): Promise<Stack> {
    return this.stacks.create(caller, stack);
  }

  @Get(':stack')
  @Requires('read', 'any-deployment')
  @Returns(Stack)
  get(@Param('stack') stack: string): Promise<Stack> {
    return this.stacks.get(stack);
  }

  @Patch(':stack')
  @Requires('admin')
  @Returns(Stack)
  update(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Body({ schema: UpdateStack }) changes: UpdateStack,
  ): Promise<Stack> {
    return this.stacks.update(caller, stack, changes);
  }

  @Put(':stack/origin')
  @Requires('approve')
  @Returns(Stack)
  recordOrigin(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Body({ schema: StackOrigin }) origin: StackOrigin,
  ): Promise<Stack> {
    return this.stacks.recordOrigin(caller, stack, origin);
  }

  @Delete(':stack/origin')
  @Requires('admin')
  @Returns(Stack)
  forgetOrigin(@CurrentCaller() caller: Caller, @Param('stack') stack: string): Promise<Stack> {
    return this.stacks.forgetOrigin(caller, stack);
  }

  @Put(':stack/readers/:reader')
  @Requires('admin')
  @ReturnsNothing()
  grant(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('reader', { schema: Reader }) reader: string,
  ): Promise<void> {
    return this.stacks.changeReaders(caller, stack, reader, 'granted');
  }

  @Delete(':stack/readers/:reader')
  @Requires('admin')
  @ReturnsNothing()
  revoke(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('reader') reader: string,
  ): Promise<void> {
    return this.stacks.changeReaders(caller, stack, reader, 'revoked');
  }
}
