import { Layers, Play, ScrollText, Server, type LucideIcon } from 'lucide-react';
import { useViewer } from '../session/permissions.js';

export interface Section {
  title: string;
  path: string;
  icon: LucideIcon;
  /** Goes there when pressed after `g`. */
  key: string;
}

/** Those that the viewer's roles open. */
export function useSections(): Section[] {
  const { may, mayAnywhere } = useViewer();
  return [
    { title: 'Stacks', path: '/stacks', icon: Layers, key: 's' },
    { title: 'Runs', path: '/runs', icon: Play, key: 'r' },
    ...(may('read') ? [{ title: 'Workers', path: '/workers', icon: Server, key: 'w' }] : []),
    ...(mayAnywhere('admin') ? [{ title: 'Audit log', path: '/audit', icon: ScrollText, key: 'a' }] : []),
  ];
}
