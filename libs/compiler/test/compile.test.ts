import { describe, expect, it } from 'vitest';
import {
  attempt,
  Blocked,
  compileComponent,
  type Compiled,
  compileQuestions,
  type Facts,
  instanceOf,
  mapAll,
  mapDiagnostics,
  type Obstacle,
  type Question,
  readAnswer,
  rootScope,
  writeLateFile,
} from '#compiler';
import type { Diagnostic } from '#contracts';
import { parseNative } from '#hcl';
import { formatAddress } from '#stacks';
import { AWS, block, deployment, echo, fileText, loadStack, named, UNKNOWN, value, variable } from './support.js';

const PINNED = { stores: [], upstreams: [], planTime: '2030-01-01T00:00:00Z' };

function factsOf(stack: ReturnType<typeof loadStack>, overrides: Partial<Facts> = {}): Facts {
  const unexpected = () => expect.unreachable('The compiler asked for more than the test gives');
  return { ...stack, pinned: PINNED, answer: unexpected, outputsOf: unexpected, ...overrides };
}

/** Compiles `component.app`, and checks that the generated files parse. */
function compileApp(facts: Facts, request: Partial<Parameters<typeof compileComponent>[1]> = {}, key?: string) {
  const { root } = facts.configuration;
  const instance = instanceOf(rootScope(root), root.components.get('app')!, key);
  const compiled = compileComponent(facts, { instance, mode: 'normal', stateProviders: [], ...request });
  for (const { path, text } of compiled.rootModule.files) expect(parseNative(text, path).problems).toEqual([]);
  return compiled;
}

const obstacleOf = (work: () => unknown): Obstacle | undefined => (attempt(work) as Blocked).obstacle;
const failure = (summary: string) => ({ kind: 'failed', diagnostics: [{ summary }] });
const giving = (values: Record<string, unknown>, sensitive = false): Partial<Facts> => ({
  outputsOf: () => ({ outputs: named(values, sensitive), pending: true }),
});

const CHAIN = echo('db') + echo('app', 'inputs = { value = component.db.value }');
const TOKEN_STACK = variable('token', 'ephemeral = true') + echo('app', 'inputs = { token = var.token }');
const TOKEN_DEPLOYMENT =
  block('identity_token "aws"', 'audience = ["sts"]') + deployment('inputs = { token = identity_token.aws.jwt }');

describe('a component', () => {
  it('becomes a call of its module, with the outputs that are not ephemeral', () => {
    const compiled = compileApp(factsOf(loadStack(echo('app', 'inputs = { value = upper("a") }'))));
    expect(compiled.rootModule.modules).toEqual([{ key: 'component', source: '../echo', directory: '../echo' }]);
    expect(compiled.outputs.map(({ name }) => name)).toEqual(['value', 'other']);
    expect(fileText(compiled, 'main.tf')).toContain('upper("a")');
    expect(compiled).toMatchObject({ holdsSecrets: false, uses: [], rootModule: { ephemeral: false } });
  });

  it('calls no module when it is forgotten', () => {
    expect(compileApp(factsOf(loadStack(CHAIN)), { mode: 'forget' }).rootModule.modules).toEqual([]);
  });

  it('asks the engine for the keys of inputs that syntax does not give', () => {
    const stack = loadStack(echo('app', 'inputs = jsondecode("{}")'));
    const compiled = compileApp(factsOf(stack, { answer: () => value(['value']) }));
    expect(fileText(compiled, 'main.tf')).toMatch(/^value = local\.\w+\["value"\]$/m);
    expect(obstacleOf(() => compileApp(factsOf(stack, { answer: () => value(UNKNOWN) })))?.kind).toBe('deferred');
  });

  it('is destroyed with its recorded inputs if the declared ones cannot be computed', () => {
    const blockedBy = (obstacle: Obstacle) =>
      factsOf(loadStack(CHAIN), {
        outputsOf: () => {
          throw new Blocked(obstacle);
        },
      });
    const request = { mode: 'destroy', recordedInputs: value({ value: 'recorded' }) } as const;
    const compiled = compileApp(blockedBy({ kind: 'deferred', reason: '' }), request);
    expect(fileText(compiled, 'main.tf')).toContain('value = "recorded"');
    expect(obstacleOf(() => compileApp(blockedBy({ kind: 'waiting' }), request))).toEqual({ kind: 'waiting' });
  });

  it('has its import blocks moved to the root module, and keeps its line numbers', () => {
    const module = 'import {\nto = terraform_data.a\nid = "x"\n}\nresource "terraform_data" "a" {}\n';
    const stack = loadStack(block('component "app"', 'source = "./old"'), undefined, { 'old/main.tf': module });
    const compiled = compileApp(factsOf(stack));
    expect(fileText(compiled, '../old/main.tf')).toBe('\n\n\n\nresource "terraform_data" "a" {}\n');
    expect(fileText(compiled, 'main.tf')).toContain('to = module.component.terraform_data.a');
    expect(fileText(compileApp(factsOf(stack), { mode: 'destroy' }), 'main.tf')).not.toContain('import {');
  });

  it('is path.root to every module below it, and to its import blocks', () => {
    const stack = loadStack(block('component "app"', 'source = "./site"'), undefined, {
      'site/main.tf': 'module "a" { source = "./a" }\nimport {\nto = terraform_data.a\nid = path.root\n}\n',
      'site/a/main.tf': 'locals { a = [path.root, [for path in [] : path.root]] }',
    });
    const compiled = compileApp(factsOf(stack));
    expect(fileText(compiled, '../site/a/main.tf')).toBe('locals { a = ["../site", [for path in [] : path.root]] }');
    expect(fileText(compiled, '../site/stackd_imports.tf')).toContain('path.module');
  });
});

describe('a call of uuid()', () => {
  const nameOf = (inputs: string, key: string) => {
    const locals = 'locals { shared = { value = uuid() } }\n';
    const stack = loadStack(locals + echo('app', 'for_each = toset(["eu", "us"])', `inputs = ${inputs}`));
    return /uuidv5\(.*/.exec(fileText(compileApp(factsOf(stack), {}, key), 'main.tf'))![0];
  };

  it('is one for all instances in a local value, and one for each in their own block', () => {
    expect(nameOf('local.shared', 'eu')).toBe(nameOf('local.shared', 'us'));
    expect(nameOf('{ value = uuid() }', 'eu')).not.toBe(nameOf('{ value = uuid() }', 'us'));
  });

  it('is left to the engine in an ephemeral input, so that nothing stored gives its result', () => {
    const compiled = compileApp(factsOf(loadStack(echo('app', 'inputs = { token = uuid() }'))));
    expect(fileText(compiled, 'main.tf')).toContain('uuid()');
    expect(compiled.uses).toEqual([]);
  });

  it.each([
    ['a local value', 'locals { id = uuid() }\n' + echo('app', 'inputs = { token = local.id }'), deployment()],
    [
      'a local value that a stored input has read first',
      'locals { id = uuid() }\n' + echo('app', 'inputs = { value = local.id, token = local.id }'),
      deployment(),
    ],
    ['a deployment', TOKEN_STACK, deployment('inputs = { token = uuid() }')],
  ])('is refused where an ephemeral variable takes it from %s', (_, components, deployments) => {
    const facts = factsOf(loadStack(components, deployments));
    expect(obstacleOf(() => compileApp(facts))).toMatchObject(failure('Shared uuid() in an ephemeral value'));
  });

  it('is shared with an ephemeral input through a variable that may be stored', () => {
    const components = variable('id') + echo('app', 'inputs = { token = var.id }');
    const compiled = compileApp(factsOf(loadStack(components, deployment('inputs = { id = uuid() }'))));
    expect(compiled.uses).toMatchObject([{ output: { name: 'seed' } }]);
  });

  it('does not defer a provider that reads it', () => {
    const stack = loadStack(
      `${AWS}locals { session = uuid() }\n` +
        block('provider "aws" "main"', block('config', 'profile = local.session')) +
        block('component "app"', 'source = "./bucket"', 'providers = { aws = provider.aws.main }'),
    );
    expect(compileApp(factsOf(stack)).uses).toMatchObject([{ output: { name: 'seed' } }]);
  });
});

describe('upstream outputs', () => {
  it('are written out if known, and only those that are read', () => {
    const compiled = compileApp(factsOf(loadStack(CHAIN), giving({ value: 'known', other: 'unread' })));
    expect(fileText(compiled, 'upstream.tf')).toBe('locals {\nupstream_0 = "known"\n}\n');
  });

  it('are read from the late file where they are unknown', () => {
    const compiled = compileApp(factsOf(loadStack(CHAIN), giving({ value: { name: 'known', id: UNKNOWN } })));
    expect(fileText(compiled, 'upstream.tf')).toMatch(/templatefile\("late.tftpl.*"known".*local\.late\[0\]\["id"\]/s);
    expect(writeLateFile(compiled.uses, () => named({ value: { id: 'i-1' } })[0]!)).toContain('"i-1"');
  });

  it('come only from the instance that each.key selects', () => {
    const forEach = 'for_each = toset(["eu", "us"])';
    const stack = loadStack(
      echo('db', forEach) + echo('app', forEach, 'inputs = { value = component.db[each.key].value }'),
    );
    const outputsOf: Facts['outputsOf'] = ({ address }) => ({
      outputs: named({ value: formatAddress(address) }),
      pending: false,
    });
    const { uses } = compileApp(factsOf(stack, { outputsOf }), {}, 'us');
    expect(uses.map(({ component }) => component)).toEqual(['component.db["us"]']);
  });
});

describe('providers', () => {
  const stack = loadStack(
    AWS +
      echo('db') +
      block('provider "aws" "main"', block('config', 'region = component.db.value')) +
      block('component "app"', 'source = "./bucket"', 'providers = { aws = provider.aws.main }'),
  );

  it('take the applied value of an upstream output, even if the plan knew one', () => {
    const compiled = compileApp(factsOf(stack, giving({ value: 'eu-west-1' })));
    expect(compiled.uses).toMatchObject([{ component: 'component.db', followsApply: true }]);
    expect(fileText(compiled, 'upstream.tf')).toContain('["eu-west-1", local.late[0]][terraform.applying ? 1 : 0]');
    expect(compiled.rootModule.providers).toEqual([{ source: 'hashicorp/aws', constraints: ['~> 6.0'], pins: [] }]);
  });

  it('defer the component while their configuration is unknown', () => {
    const facts = factsOf(stack, { ...giving({ value: UNKNOWN }), answer: () => value([UNKNOWN]) });
    expect(obstacleOf(() => compileApp(facts))).toEqual({
      kind: 'deferred',
      reason: 'the configuration of provider.aws.main is not known until apply',
    });
  });

  it("are bound by the stack's constraint alone, and a module's can be hidden from the engine", () => {
    const entry = 'cloud = { source = "hashicorp/aws", version = "5.0.0", configuration_aliases = [cloud.west] }';
    const pinning = loadStack(AWS + block('component "app"', 'source = "./old"'), undefined, {
      'old/main.tf': block('terraform', block('required_providers', entry)),
    });
    const override = { text: expect.stringContaining(entry.replace(' version = "5.0.0",', '')) };
    expect(compileApp(factsOf(pinning)).rootModule.providers).toMatchObject([
      { constraints: ['~> 6.0'], pins: [{ constraint: '5.0.0', range: { filename: '../old/main.tf' }, override }] },
    ]);
  });

  it('must be passed while the state has resources of them', () => {
    const compile = () =>
      compileApp(factsOf(loadStack(echo('app'))), { stateProviders: [{ source: 'hashicorp/aws' }] });
    expect(obstacleOf(compile)).toMatchObject(failure('Missing required provider configuration'));
  });
});

describe('ephemeral values', () => {
  it('name an identity token by its audience, and stay out of the recorded inputs', () => {
    const compiled = compileApp(factsOf(loadStack(TOKEN_STACK, TOKEN_DEPLOYMENT)));
    expect(compiled.ephemeral.map(({ source }) => source)).toEqual([{ kind: 'token', name: 'aws', audience: ['sts'] }]);
    expect(compiled).toMatchObject({ holdsSecrets: true, rootModule: { ephemeral: true } });
    const [call, record] = fileText(compiled, 'main.tf').split('output "_stackd_inputs"');
    expect(call).toMatch(/^token = /m);
    expect(record).not.toContain('"token"');
  });

  it('do not reach a component that does not read them', () => {
    const components = TOKEN_STACK.replace('"app"', '"other"') + echo('app', 'inputs = { value = 1 }');
    expect(compileApp(factsOf(loadStack(components, TOKEN_DEPLOYMENT))).ephemeral).toEqual([]);
  });

  it('are not written down even if they are constants', () => {
    const compiled = compileApp(factsOf(loadStack(TOKEN_STACK, deployment('inputs = { token = "hunter2" }'))));
    expect(compiled.ephemeral.map(({ source }) => source)).toEqual([{ kind: 'input', name: 'token' }]);
    expect(JSON.stringify(compiled)).not.toContain('hunter2');
  });

  it('come from a variable set by key, and a missing key is an error', () => {
    const stack = loadStack(
      TOKEN_STACK,
      block('store "varset" "keys"', 'name = "keys"', 'category = "terraform"') +
        deployment('inputs = { token = store.varset.keys.api }'),
    );
    const withKeys = (...keys: string[]) =>
      compileApp(factsOf(stack, { pinned: { ...PINNED, stores: [{ name: 'keys', keys, stable: [] }] } }));
    expect(withKeys('api', 'db').ephemeral).toMatchObject([{ source: { kind: 'store', store: 'keys', key: 'api' } }]);
    expect(obstacleOf(() => withKeys('db'))).toMatchObject(failure('Unknown variable in variable set'));
  });
});

describe('sensitive values', () => {
  const login = (password: string) =>
    block('component "app"', 'source = "./login"', `inputs = { password = ${password} }`);

  it('are listed for redaction if they are constants', () => {
    for (const app of [login('"hunter2"'), echo('app', 'inputs = { value = sensitive("hunter2") }')]) {
      expect(compileApp(factsOf(loadStack(app))).secrets).toEqual(['hunter2']);
    }
  });

  it('get an output for the worker if the engine computes them', () => {
    const compiled = compileApp(factsOf(loadStack(login('upper("a")'))));
    expect(compiled).toMatchObject({ secrets: [], holdsSecrets: true });
    expect(fileText(compiled, 'main.tf')).toContain('output "_stackd_secret_0" {\nsensitive = true');
  });

  it('keep their mark from one component to the next', () => {
    const compiled = compileApp(factsOf(loadStack(CHAIN), giving({ value: 'hunter2' }, true)));
    expect(fileText(compiled, 'upstream.tf')).toContain('sensitive("hunter2")');
    expect(compiled.secrets).toEqual(['hunter2']);
  });
});

describe('questions', () => {
  it('get one sensitive output each, from which the answers are read by position', () => {
    const questions = ['1 + 1', '2 + 2'].map((key): Question => ({ key, write: () => key }));
    const compiled = compileQuestions(factsOf(loadStack(CHAIN)), questions);
    const [, name] = /output "(\w+)" {\nsensitive = true\nvalue = 2 \+ 2/.exec(fileText(compiled, 'main.tf'))!;
    expect(readAnswer(named({ [name!]: 4 }), 1)).toEqual(value(4));
    expect(readAnswer(named({ [name!]: 4 }), 0).kind).toBe('null');
  });

  it('get a stand-in for an identity token', () => {
    const facts = factsOf(loadStack(TOKEN_STACK, TOKEN_DEPLOYMENT));
    const question: Question = {
      key: '',
      write: (translator) => translator.value(facts.deployment.inputs!, 'deployment'),
    };
    expect(compileQuestions(facts, [question]).ephemeral.map(({ source }) => source)).toEqual([{ kind: 'stand-in' }]);
  });
});

describe('the source map', () => {
  const compile = () => compileApp(factsOf(loadStack(echo('app', 'inputs = {', '  value = 1 + upper("a")', '}'))));

  /** An engine's error about the first occurrence of a text in the generated `main.tf`. */
  function errorAt(compiled: Compiled, text: string, summary = 'Error'): Diagnostic {
    const lines = fileText(compiled, 'main.tf').split('\n');
    const index = lines.findIndex((line) => line.includes(text));
    const start = { line: index + 1, column: lines[index]!.indexOf(text) + 1 };
    const range = { filename: 'main.tf', start, end: { ...start, column: start.column + text.length } };
    return { severity: 'error', summary, detail: '', range };
  }

  it("leads from a part of an expression to the same columns in the user's file", () => {
    const compiled = compile();
    expect(mapDiagnostics([errorAt(compiled, 'upper("a")')], compiled.sourceMap)[0]?.range).toEqual({
      filename: 'main.tfcomponent.hcl',
      start: { line: 4, column: 15 },
      end: { line: 4, column: 25 },
    });
  });

  it("gives a module's files and addresses as the user knows them", () => {
    const start = { line: 2, column: 1 };
    const range = { filename: '../echo/main.tf', start, end: start };
    const error: Diagnostic = { severity: 'error', summary: '', detail: 'In module.component.aws_vpc.a', range };
    expect(mapDiagnostics([error], compile().sourceMap)).toMatchObject([
      { detail: 'In aws_vpc.a', range: { filename: 'echo/main.tf', start } },
    ]);
  });

  it("leaves the name of the stack's lock file", () => {
    const start = { line: 2, column: 1 };
    const range = { filename: '.terraform.lock.hcl', start, end: start };
    const error: Diagnostic = { severity: 'error', summary: '', detail: '', range };
    expect(mapDiagnostics([error], compile().sourceMap)).toEqual([error]);
  });

  it('drops an error that only repeats another', () => {
    const compiled = compile();
    const [cause, repeated] = [errorAt(compiled, 'upper', 'Cause'), errorAt(compiled, '_stackd_inputs', 'Repeated')];
    expect(mapDiagnostics([repeated, cause], compiled.sourceMap)).toMatchObject([{ summary: 'Cause' }]);
    expect(mapDiagnostics([repeated], compiled.sourceMap)).toMatchObject([{ summary: 'Repeated' }]);
  });
});

it('mapAll visits every item, and then throws the most severe obstacle', () => {
  const obstacles: Obstacle[] = [
    { kind: 'waiting' },
    { kind: 'skipped', reason: '' },
    { kind: 'deferred', reason: '' },
  ];
  const visited: Obstacle[] = [];
  const thrown = obstacleOf(() =>
    mapAll(obstacles, (obstacle) => {
      visited.push(obstacle);
      throw new Blocked(obstacle);
    }),
  );
  expect([visited, thrown?.kind]).toEqual([obstacles, 'skipped']);
});
