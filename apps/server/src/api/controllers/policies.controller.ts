import { Body, Controller, Delete, Get, Param, Put, Query } from '@nestjs/common';
import { Name, type Page, pageOf, PageQuery, Policy, PolicySummary, SetPolicy } from '#contracts';
import { PoliciesService, type PolicyRequest } from '../../domains/policies/index.js';
import { type Caller, CurrentCaller, Requires, Returns, ReturnsNothing } from '../../platform/index.js';

@Controller('v1/policies')
export class PoliciesController {
  constructor(private readonly policies: PoliciesService) {}

  @Get()
  @Requires('read', 'any-stack')
  @Returns(pageOf(PolicySummary))
  list(@CurrentCaller() caller: Caller, @Query({ schema: PageQuery }) query: PageQuery): Promise<Page<PolicySummary>> {
    return this.policies.list(caller, query);
  }

  @Get(':policy')
  @Requires('read', 'any-stack')
  @Returns(Policy)
  get(@CurrentCaller() caller: Caller, @Param('policy') name: string): Promise<Policy> {
    return this.policies.get(caller, name);
  }

  @Put(':policy')
  @Requires('admin')
  @Returns(Policy)
  set(
    @CurrentCaller() caller: Caller,
    @Param('policy', { schema: Name }) name: string,
    @Body({ schema: SetPolicy }) policy: PolicyRequest,
  ): Promise<Policy> {
    return this.policies.set(caller, name, policy);
  }

  @Delete(':policy')
  @Requires('admin')
  @ReturnsNothing()
  delete(@CurrentCaller() caller: Caller, @Param('policy') name: string): Promise<void> {
    return this.policies.delete(caller, name);
  }
}
