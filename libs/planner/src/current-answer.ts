import { createHash } from 'node:crypto';
import { compileQuestions, type Facts, type Question } from '#compiler';
import type { Value } from '#hcl';

/** For a question about values that other runs can change within a round: an answer about older ones is not used. */
export function currentAnswer(facts: Facts, question: Question): Value {
  const { rootModule } = compileQuestions(facts, [question]);
  const digest = createHash('sha256').update(JSON.stringify(rootModule)).digest('hex');
  return facts.answer({ ...question, key: `${question.key} ${digest}` });
}
