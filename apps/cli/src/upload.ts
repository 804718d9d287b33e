import { improvesOrigin, type StackdClient, type UploadedConfiguration } from '#contracts';
import { packUpload } from '#sources';
import { originOf } from './repository.js';
import { ensureStack, refuseIfFromElsewhere, stackFolder, stackName, type StackOptions } from './target.js';
import type { Terminal } from './terminal/terminal.js';

/** Uploads a folder to its stack, creating that if need be. */
export async function uploadFolder(
  terminal: Terminal,
  client: StackdClient,
  options: StackOptions,
  onRead?: (folderOrFile: string) => void,
): Promise<UploadedConfiguration> {
  const folder = stackFolder(options.dir);
  const name = stackName(options);
  const upload = await packUpload(folder, onRead);
  const { stack, isNew } = await ensureStack(client, { name });
  if (isNew) terminal.print([`Created stack ${name}.`]);
  refuseIfFromElsewhere(stack, options);
  const configuration = await client.upload(name, upload);

  const origin = originOf(folder);
  const isByApprover = !configuration.speculative && !configuration.authorDeployments;
  if (origin && isByApprover && improvesOrigin(stack.origin, origin)) await client.recordOrigin(name, origin);
  return configuration;
}
