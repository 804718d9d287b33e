import { describe, it } from 'vitest';
import { useSharedDaemon } from '../support/stacks.js';
import { engines } from '../support/tools.js';
import { caseNames, runCase } from './cases.js';

const daemon = useSharedDaemon();

describe.each(engines)('on $name', ({ name: engine }) => {
  it.concurrent.each(caseNames)('%s', async (name) => runCase(name, await daemon.stack({ engine })));
});
