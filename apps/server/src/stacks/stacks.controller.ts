import { Body, Controller, Get, Param, Patch, Post, Query } from '@nestjs/common';
import { CreateStack, pageOf, PageQuery, Stack, UpdateStack, type Page } from '#contracts';
import { Requires } from '../access/access.js';
import { Idempotent } from '../http/idempotent.js';
import { Returns } from '../http/returns.js';
import { StacksService } from './stacks.service.js';

@Controller('v1/stacks')
export class StacksController {
  constructor(private readonly stacks: StacksService) {}

  @Get()
  @Requires('read')
  @Returns(pageOf(Stack))
  list(@Query({ schema: PageQuery }) query: PageQuery): Promise<Page<Stack>> {
    return this.stacks.list(query);
  }

  @Post()
  @Requires('admin')
  @Idempotent()
  @Returns(Stack, 201)
  create(@Body({ schema: CreateStack }) stack: CreateStack): Promise<Stack> {
    return this.stacks.create(stack);
  }

  @Get(':stack')
  @Requires('read')
  @Returns(Stack)
  get(@Param('stack') stack: string): Promise<Stack> {
    return this.stacks.get(stack);
  }

  @Patch(':stack')
  @Requires('admin')
  @Returns(Stack)
  update(@Param('stack') stack: string, @Body({ schema: UpdateStack }) changes: UpdateStack): Promise<Stack> {
    return this.stacks.update(stack, changes);
  }
}
