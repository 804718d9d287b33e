import { createContext, use } from 'react';
import { grantIncludes, type Me, type Permission, permits, permitsWithin } from '#contracts';

export const MeContext = createContext<Me>({ actor: '', grants: [], expiresAt: null });

/** Only decides what is offered. The server decides what is allowed. */
export interface Viewer extends Me {
  /** Without a deployment it asks about the whole stack, and without a stack about all of them. */
  may: (permission: Permission, stack?: string, deployment?: string) => boolean;
  /** On at least one deployment of the stack. */
  mayWithin: (permission: Permission, stack: string) => boolean;
  mayAnywhere: (permission: Permission) => boolean;
}

export function useViewer(): Viewer {
  const me = use(MeContext);
  return {
    ...me,
    may: (permission, stack, deployment) => permits(me.grants, permission, stack, deployment),
    mayWithin: (permission, stack) => permitsWithin(me.grants, permission, stack),
    mayAnywhere: (permission) => me.grants.some((each) => grantIncludes(each, permission)),
  };
}
