import type { Facts } from '#compiler';
import type { JobBoard } from './job-board.js';
import type { RunSetting } from './model.js';

/** Facts for expressions of the deployment files, which cannot refer to components. */
export function deploymentFacts(
  run: RunSetting,
  board: JobBoard,
  topic: string,
  extras: Pick<Facts, 'context' | 'deploymentAttributes'>,
): Facts {
  const facts: Facts = {
    ...run,
    ...extras,
    answer: (question) => board.answer(topic, facts, question),
    outputsOf: () => {
      throw new Error('A deployment file referred to a component');
    },
  };
  return facts;
}
