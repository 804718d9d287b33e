// Runs a script as a worker would run a job, with the network options in its first argument.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { JobNetworks, Sandbox } from '#engine';

const [options, script] = process.argv.slice(2);
const sandbox = await Sandbox.open({ engines: [], exposed: [], hidden: [] });
const networks = await JobNetworks.open(sandbox, JSON.parse(options));
const network = await networks.lease();
const [program, ...args] = [...sandbox.prefix([], '/', network), 'bash', '-c', script];
const [status] = await once(spawn(program, args, { stdio: 'inherit' }), 'exit');
process.exit(status);
