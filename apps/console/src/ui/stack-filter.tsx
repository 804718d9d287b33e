import type { ReactNode } from 'react';
import { useStacks } from '../api/queries.js';
import { useParameter } from './parameters.js';

/** Sets the `stack` query parameter. */
export function StackFilter(): ReactNode {
  const [chosen, choose] = useParameter('stack');
  const names = new Set([chosen, ...(useStacks().data ?? []).map(({ name }) => name)]);
  return (
    <select aria-label="Stack" value={chosen} onChange={({ target }) => choose(target.value)}>
      {[...names.add('')].sort().map((name) => (
        <option key={name} value={name}>
          {name || 'All stacks'}
        </option>
      ))}
    </select>
  );
}
