import type { NamedValue } from '#contracts';
import type { Value } from '#hcl';
import { code } from './code.js';
import type { Facts, Question } from './facts.js';
import { type Compiled, Program } from './program.js';
import { Translator } from './translator.js';

/** A root module without resources, whose outputs are the answers. */
export function compileQuestions(facts: Facts, questions: readonly Question[]): Compiled {
  const program = new Program();
  const translator = new Translator(program, facts, { tokens: false, forProvider: false });
  for (const [index, question] of questions.entries()) {
    program.addBlock(code`output "${answerName(index)}" {\nsensitive = true\nvalue = ${question.write(translator)}\n}`);
  }
  return program.finish();
}

export function readAnswer(outputs: readonly NamedValue[], index: number): Value {
  return outputs.find(({ name }) => name === answerName(index))?.value ?? { kind: 'null', type: 'dynamic' };
}

function answerName(index: number): string {
  return `answer_${index}`;
}
