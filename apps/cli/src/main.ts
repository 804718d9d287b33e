#!/usr/bin/env node
import { runCli } from '#cli';

// A reader such as `head` may close the pipe early, which is not a failure.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

// Not process.exit: it would drop output that a pipe has not taken yet.
const status = await runCli(process.argv.slice(2), process);
if (status !== 0) process.exitCode = status;
