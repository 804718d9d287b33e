import { Controller, Delete, Param } from '@nestjs/common';
import { DeletedStack } from '#contracts';
import { Deletions } from '../../features/deletion/index.js';
import { type Caller, CurrentCaller, Requires, Returns, ReturnsNothing } from '../../platform/index.js';

@Controller('v1/stacks/:stack')
export class DeletionController {
  constructor(private readonly deletions: Deletions) {}

  @Delete()
  @Requires('admin')
  @Returns(DeletedStack)
  deleteStack(@CurrentCaller() caller: Caller, @Param('stack') stack: string): Promise<DeletedStack> {
    return this.deletions.deleteStack(caller, stack);
  }

  @Delete('deployments/:deployment')
  @Requires('admin')
  @ReturnsNothing()
  deleteDeployment(
    @CurrentCaller() caller: Caller,
    @Param('stack') stack: string,
    @Param('deployment') deployment: string,
  ): Promise<void> {
    return this.deletions.deleteDeployment(caller, { stack, deployment });
  }
}
