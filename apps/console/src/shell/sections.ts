import { Layers, Play, ScrollText, Server, Shield, type LucideIcon } from 'lucide-react';
import { useViewer } from '../session/permissions.js';

export interface NavSection {
  title: string;
  path: string;
  icon: LucideIcon;
  /** Its keyboard shortcut, pressed after `g`. */
  key: string;
}

/** The sections that the viewer's roles allow. */
export function useSections(): NavSection[] {
  const { may, mayAnywhere } = useViewer();
  return [
    { title: 'Stacks', path: '/stacks', icon: Layers, key: 's' },
    { title: 'Runs', path: '/runs', icon: Play, key: 'r' },
    { title: 'Policies', path: '/policies', icon: Shield, key: 'p' },
    ...(may('read') ? [{ title: 'Workers', path: '/workers', icon: Server, key: 'w' }] : []),
    ...(mayAnywhere('admin') ? [{ title: 'Audit log', path: '/audit', icon: ScrollText, key: 'a' }] : []),
  ];
}
