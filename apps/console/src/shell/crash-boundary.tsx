import { Component, type ReactNode } from 'react';
import { Failure } from '../ui/states.js';

interface Props {
  path: string;
  children: ReactNode;
}

/** Keeps the navigation working when a page cannot be drawn. React offers this only to a class. */
export class CrashBoundary extends Component<Props, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override componentDidUpdate({ path }: Props): void {
    if (this.state.error && path !== this.props.path) this.setState({ error: undefined });
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <Failure error={error} retry={() => location.reload()} /> : this.props.children;
  }
}
