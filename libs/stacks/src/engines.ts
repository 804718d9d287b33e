import { EngineName, hasErrors, type Diagnostic } from '#contracts';
import type { Configuration } from './model.js';

export const ENGINE_TITLES: Record<string, string> = { terraform: 'Terraform', opentofu: 'OpenTofu' };

type ByEngine<Value> = Readonly<Record<EngineName, Value>>;

/** The configuration with its modules as this engine reads them. */
export function forEngine(configuration: Configuration, engine: EngineName): Configuration {
  return { ...configuration, root: configuration.engines[engine].root };
}

/** What only this engine's reading of the modules shows, marked with the engine's name. */
export function diagnosticsOnlyOn(engine: EngineName, found: ByEngine<Diagnostic[]>): Diagnostic[] {
  const others = new Set(EngineName.options.flatMap((name) => (name === engine ? [] : found[name].map(keyOf))));
  return found[engine]
    .filter((diagnostic) => !others.has(keyOf(diagnostic)))
    .map((diagnostic) => ({ ...diagnostic, summary: `${diagnostic.summary} (on ${ENGINE_TITLES[engine]})` }));
}

/** Before the engine is known, a configuration is valid if either can run it. The other's errors are then warnings. */
export function diagnosticsOnAnyEngine(found: ByEngine<Diagnostic[]>): Diagnostic[] {
  const onOpenTofu = new Set(found.opentofu.map(keyOf));
  const shared = found.terraform.filter((diagnostic) => onOpenTofu.has(keyOf(diagnostic)));
  const specific = EngineName.options.flatMap((engine) => diagnosticsOnlyOn(engine, found));
  const isRunnable = EngineName.options.some((engine) => !hasErrors(found[engine]));
  return [...shared, ...specific.map((each): Diagnostic => (isRunnable ? { ...each, severity: 'warning' } : each))];
}

function keyOf(diagnostic: Diagnostic): string {
  return JSON.stringify(diagnostic);
}
