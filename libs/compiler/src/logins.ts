import { hasUnknown } from '#hcl';
import { formatAddress, type ModuleVariable } from '#stacks';
import { passApplying } from './applying.js';
import { Blocked, mapAll } from './blocked.js';
import { attributed } from './code.js';
import { addLoginProviders } from './component-providers.js';
import type { ExpressionWriter, Facts } from './facts.js';
import { readsMoment } from './impure-calls.js';
import { addModuleCall, declaredInput } from './module-call.js';
import { patchModules } from './module-patches.js';
import { secretsOfModule } from './module-secrets.js';
import { addModuleTree } from './module-tree.js';
import { Program } from './program.js';
import { refuseProviderIn } from './provider-choice.js';
import type { Instance } from './scope.js';
import { Translator } from './translator.js';

/** Calls a login component's module beside the job's own, once for all who read it. Gives a reference to the call. */
export function openLogin({ program, facts, purpose }: ExpressionWriter, login: Instance): string {
  const address = formatAddress(login.address);
  const { module, header } = login.block;
  if (!module) throw new Error(`The module of ${address} was not loaded`);

  return program.once(`login ${address}`, () => {
    mapAll(module.variables.values(), (variable) => requireKnownInput(facts, login, variable));
    // What is translated for a provider is ephemeral, which the module's variables need not be.
    const translator = new Translator(program, facts, { ...purpose, forProvider: false, ephemeral: undefined });
    const inputs = mapAll(module.variables.values(), (variable) => {
      const input = declaredInput(translator, login, variable);
      return input ? [{ variable, ...input }] : [];
    }).flat();
    for (const input of inputs) refuseProviderIn(program, input, `var.${input.variable.name}`);
    for (const secret of secretsOfModule(module)) program.addSecret(secret);

    const name = `${program.newName('login')}_${login.block.name}`;
    const source = addModuleTree(program, module, name);
    const providers = addLoginProviders(translator, login, module, name);
    const applying = purpose.destroys ? passApplying(program, module) : undefined;
    addModuleCall(program, { name, header, source, providers, inputs, extra: applying?.argument });
    patchModules(program, module, facts, applying?.edits);
    program.rename(`module.${name}`, address);
    return `module.${name}`;
  });
}

/** The engines do not open an ephemeral resource with an unknown argument, so the plan would have no credential. */
function requireKnownInput(facts: Facts, login: Instance, variable: ModuleVariable): void {
  const scratch = new Program();
  const input = declaredInput(new Translator(scratch, facts, { tokens: false, forProvider: false }), login, variable);
  const unknown = scratch.finish().uses.filter(({ output }) => hasUnknown(output.value));
  if (!input || unknown.length === 0) return;

  const name = `input "${variable.name}" of ${formatAddress(login.address)}`;
  const answer = facts.answer({
    key: `known ${name}`,
    write: (translator) =>
      attributed(input.expression, `can(${declaredInput(translator, login, variable)?.reference})`),
  });
  if (!hasUnknown(answer)) return;
  if (!unknown.every(readsMoment)) {
    throw new Blocked({ kind: 'deferred', reason: `the ${name} is not known until apply` });
  }
  const detail = `A login is opened while planning too, but the ${name} comes from timestamp() or uuid(), which no plan knows. Use plantimestamp().`;
  throw Blocked.at(input.expression, 'Login input is never known while planning', detail);
}
