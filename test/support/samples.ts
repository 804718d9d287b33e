import { engines } from './tools.js';

export const TESTS_ALL = Boolean(process.env.TEST_ALL);

/** The first alone, except under `npm run test:all`. For a slow test whose variants differ little. */
export const sampleOf = <Item>(items: readonly Item[]) => (TESTS_ALL ? items : items.slice(0, 1));

/** That engine alone, except under `npm run test:all`. */
export const enginesSampledBy = (name: (typeof engines)[number]['name']) =>
  engines.filter((engine) => TESTS_ALL || engine.name === name);
