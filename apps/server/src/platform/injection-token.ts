/** Lets a plain value be injected by its type: declare a type of the same name beside the token. */
export function injectionToken<Value>(name: string): abstract new () => Value {
  return Object.defineProperty(class {}, 'name', { value: name }) as unknown as abstract new () => Value;
}
