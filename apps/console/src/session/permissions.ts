import { createContext, use } from 'react';
import { grantIncludes, type Me, type Permission } from '#contracts';

export const MeContext = createContext<Me>({ actor: '', grants: [], expiresAt: null });

/** Only decides what is offered. The server decides what is allowed. */
export interface Viewer extends Me {
  /** Without a stack, it asks about all of them. */
  may: (permission: Permission, stack?: string) => boolean;
  mayAnywhere: (permission: Permission) => boolean;
}

export function useViewer(): Viewer {
  const me = use(MeContext);
  const granting = (permission: Permission): Me['grants'] =>
    me.grants.filter((each) => grantIncludes(each, permission));
  return {
    ...me,
    may: (permission, stack) => granting(permission).some(({ stacks }) => !stacks || stacks.includes(stack ?? '')),
    mayAnywhere: (permission) => granting(permission).length > 0,
  };
}
