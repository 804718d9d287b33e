export interface Setting {
  /** The flag without its dashes. The variable is named after it. */
  name: string;
  /** A `secret` has no flag, a `switch` no value, and a `list` may be repeated. The others name the value in the help. */
  kind: 'secret' | 'switch' | 'list' | 'number' | 'name' | 'url' | 'path' | 'folder' | 'file' | 'json-file';
  help: string;
  /** Its key in the server's or worker's settings, if that is not its name in camel case. */
  key?: string;
  /** The key of the object that holds it. */
  within?: string;
}

/** What Commander parsed. */
export type Flags = Record<string, string | string[] | true | undefined>;

export function variableOf({ name }: Setting): string {
  return `STACKD_${name.replaceAll('-', '_').toUpperCase()}`;
}

export function camelCaseOf({ name }: Setting): string {
  return name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
}

export function keyOf(setting: Setting): string {
  return setting.key ?? camelCaseOf(setting);
}

/** How a message names it. */
export function labelOf(setting: Setting): string {
  const variable = variableOf(setting);
  return setting.kind === 'secret' ? `${variable} (or ${variable}_FILE)` : `--${setting.name} (${variable})`;
}
