export interface SubjectParts {
  readonly organization: string;
  readonly project: string;
  readonly stack: string;
  readonly deployment: string;
  /** A canonical address, such as `component.app["eu"]`. Only for a stack with `componentInSubject`. */
  readonly component?: string;
  readonly operation: string;
}

const ADDRESS_STEP = /(?:stack|component)\.([^.[]+)(?:\["((?:[^"\\]|\\.)*)"\])?/gu;

/** The `sub` claim of an identity token. The operation comes last, so no name can make a plan's subject end like an apply's. */
export function subjectOf({ organization, project, stack, deployment, component, operation }: SubjectParts): string {
  const within = component === undefined ? '' : `:component:${componentLabel(component)}`;
  return `organization:${organization}:project:${project}:stack:${stack}:deployment:${deployment}${within}:operation:${operation}`;
}

/** `stack.region["eu"].component.app` becomes `region.eu/app`, since Google Cloud allows a subject only 127 bytes. */
export function componentLabel(address: string): string {
  return [...address.matchAll(ADDRESS_STEP)]
    .map(([, name, key]) => (key === undefined ? name : `${name}.${keyLabel(key)}`))
    .join('/');
}

/** A key can be any text, but trust policies give ":", "*", "?" and "${" a meaning. So `a:b` becomes `a~3ab`. */
function keyLabel(key: string): string {
  return key.replace(/[^\w.-]+/g, (unsafe) =>
    Array.from(new TextEncoder().encode(unsafe), (byte) => `~${byte.toString(16).padStart(2, '0')}`).join(''),
  );
}
