import { createReadStream, readdirSync, statSync } from 'node:fs';
import type { Diagnostic, StackdClient } from '#contracts';
import { CommandError } from '../failure.js';
import { reportOutcome } from '../follow/outcome.js';
import { FollowSession } from '../follow/session.js';
import { chooseDeployment, onlyOne, type DeploymentOptions } from '../target.js';
import type { Terminal } from '../terminal/terminal.js';
import { uploadFolder } from '../upload.js';

interface PushOptions extends DeploymentOptions {
  file: string;
  dir?: string;
  component: string;
  module?: string;
  force?: boolean;
}

interface Destination extends Required<DeploymentOptions> {
  configurationId?: string;
  warnings?: Diagnostic[];
}

const MAX_STATE_MIB = 100;
const COMPONENT_FILE = /\.(tfcomponent|tfstack)\.(hcl|json)$/;

export async function pushState(terminal: Terminal, options: PushOptions): Promise<void> {
  const state = await readState(terminal, options.file);
  const session = await FollowSession.open(terminal);
  const { client } = session;
  const inFolder = options.dir !== undefined || readdirSync('.').some((name) => COMPONENT_FILE.test(name));
  const destination: Destination = inFolder
    ? await upload(terminal, client, options)
    : await chooseDeployment(client, options);

  const { configurationId, warnings } = destination;
  const { component, module, force } = options;
  const request = { configurationId, component, module, force, state };
  const followers = await session.start(async () => [await client.pushState(destination, request)]);
  await reportOutcome(terminal, client, followers, { warnings });
  if (terminal.exitStatus === 0) terminal.print(['Run "stackd plan" to see that the configuration matches it.']);
}

async function upload(terminal: Terminal, client: StackdClient, options: PushOptions): Promise<Destination> {
  const { id, stack, deployments, diagnostics } = await uploadFolder(
    terminal,
    client,
    options,
    refuseToPack(options.file),
  );
  const deployment = options.deployment ?? onlyOne(deployments, 'deployment', `Stack "${stack}"`);
  return { stack, deployment, configurationId: id, warnings: diagnostics };
}

/** Uploads are kept, and this one would hold the state with every secret that the upgrade is to remove. */
function refuseToPack(file: string): (packed: string) => void {
  const state = file === '-' ? undefined : statSync(file);
  return (packed) => {
    const { dev, ino } = statSync(packed, { throwIfNoEntry: false }) ?? {};
    if (!state || dev !== state.dev || ino !== state.ino) return;
    throw new CommandError(
      `${file} would be uploaded with the configuration`,
      "Move it out of the stack's folder, or give it a name that ends in .tfstate.",
    );
  };
}

async function readState({ host }: Terminal, file: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of (file === '-' ? host.stdin : createReadStream(file)) as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_STATE_MIB * 2 ** 20) throw new Error(`It is larger than ${MAX_STATE_MIB} MiB.`);
    }
    const bytes = Buffer.concat(chunks);
    // Windows PowerShell writes UTF-16 when it redirects "terraform state pull".
    const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8';
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (error) {
    throw new CommandError(
      `Cannot read the state in ${file === '-' ? 'standard input' : file}`,
      (error as Error).message,
    );
  }
}
