import { createHash } from 'node:crypto';
import { compileQuestions, type Facts, type Question } from '#compiler';
import type { Value } from '#hcl';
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

/** For a question about values that other runs can change within a round: an answer about older ones is not used. */
export function currentAnswer(facts: Facts, question: Question): Value {
  const { rootModule } = compileQuestions(facts, [question]);
  const digest = createHash('sha256').update(JSON.stringify(rootModule)).digest('hex');
  return facts.answer({ ...question, key: `${question.key} ${digest}` });
}
