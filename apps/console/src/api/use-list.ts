import { useQuery, type QueryKey, type UseQueryResult } from '@tanstack/react-query';
import { useState } from 'react';
import { first, type ListStart } from './client.js';

export interface List<Item> {
  query: UseQueryResult<ListStart<Item>>;
  showMore: () => void;
}

/** The start of a long list, kept up to date. */
export function useList<Item>(key: QueryKey, list: () => AsyncIterable<Item>, step = 50): List<Item> {
  const [count, setCount] = useState(step);
  const query = useQuery({
    queryKey: [...key, count],
    queryFn: () => first(count, list()),
    placeholderData: (previous) => previous,
  });
  return { query, showMore: () => setCount(count + step) };
}
