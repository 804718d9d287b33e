import { useState, type ReactNode } from 'react';
import { ShowMore } from './states.js';

export function Paged<Item>(props: {
  items: Item[];
  step: number;
  children: (item: Item, index: number) => ReactNode;
}): ReactNode {
  const { items, step, children } = props;
  const [count, setCount] = useState(step);
  return (
    <>
      {items.slice(0, count).map(children)}
      {items.length > count && <ShowMore left={items.length - count} onClick={() => setCount(count * 2)} />}
    </>
  );
}
