import { attempt, Blocked, compileQuestions, type Facts, mapAll, rootScope, targetsIn } from '#compiler';
import type { NamedValue } from '#contracts';
import type { Address, OutputBlock, StackDeclarations } from '#stacks';
import type { Omissions } from './omissions.js';
import type { Selection } from './selection.js';

/** What an output of the stack reads in a partial run. */
interface Reads {
  selected: boolean;
  leftOut: boolean;
  /** Something that is left out, and that no apply has given yet. */
  unapplied: boolean;
}

/**
 * The names of the stack's outputs that a partial run leaves as they are. An apply leaves those that read only what is
 * left out, or that it cannot compute. A destroy leaves those that read nothing of what it destroys.
 */
export function keptOutputs(facts: Facts, selection: Selection, omissions: Omissions, destroy: boolean): Set<string> {
  const outputs = [...facts.configuration.root.outputs.values()].filter(({ ephemeral }) => !ephemeral);
  const kept = mapAll(outputs, (output) => {
    const { selected, leftOut, unapplied } = readsOf(output, facts, selection, omissions);
    return (destroy ? !selected : unapplied || (leftOut && !selected)) ? [output.name] : [];
  });
  return new Set(kept.flat());
}

export function withKept(outputs: readonly NamedValue[], kept: readonly NamedValue[] = []): readonly NamedValue[] {
  return kept.length === 0 ? outputs : [...outputs, ...kept].sort((a, b) => (a.name < b.name ? -1 : 1));
}

function readsOf(output: OutputBlock, facts: Facts, selection: Selection, omissions: Omissions): Reads {
  const { root } = facts.configuration;
  const blocks = blocksReadBy(output, root);
  // The for_each of a block that is left out may be what is broken.
  if (!blocks.some((block) => selection.mayHave(block)))
    return { selected: false, leftOut: blocks.length > 0, unapplied: false };

  const reads = { selected: false, leftOut: false, unapplied: false };
  const outputsOf: Facts['outputsOf'] = (instance, name) => {
    const isSelected = selection.has(instance.address);
    reads[isSelected ? 'selected' : 'leftOut'] = true;
    reads.unapplied ||= !isSelected && attempt(() => omissions.requireApplied(instance, name)) instanceof Blocked;
    return { outputs: [], pending: false };
  };
  const trial = attempt(() =>
    compileQuestions({ ...facts, outputsOf }, [{ key: '', write: (writer) => writer.output(rootScope(root), output) }]),
  );
  if (trial instanceof Blocked && trial.obstacle.kind === 'waiting') throw trial;
  return { ...reads, selected: reads.selected || trial instanceof Blocked };
}

function blocksReadBy({ value }: OutputBlock, { locals }: StackDeclarations): Address[] {
  const expressions = new Set([value]);
  const blocks: Address[] = [];
  for (const expression of expressions) {
    for (const { kind, name } of targetsIn(expression)) {
      const local = kind === 'local' && locals.get(name);
      if (local) expressions.add(local.value);
      if (kind === 'component' || kind === 'stack') blocks.push([{ kind, name }]);
    }
  }
  return blocks;
}
