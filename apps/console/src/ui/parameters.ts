// The router's own hook decodes the query once too often, which spoils a key that holds "%".
import { navigate, useSearch } from 'wouter/use-browser-location';

/** State that is kept in the URL's query, so that a link reproduces the view. Empty if it is not set. */
export function useParameter(name: string): [value: string, set: (value: string) => void] {
  const value = new URLSearchParams(useSearch()).get(name) ?? '';
  return [value, (next) => setParameters({ [name]: next })];
}

export function setParameters(values: Record<string, string>): void {
  const url = new URL(location.href);
  for (const [name, value] of Object.entries(values)) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  navigate(url, { replace: true });
}
