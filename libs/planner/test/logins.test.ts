import { describe, expect, it } from 'vitest';
import { SESSION } from '../../stacks/test/support.js';
import {
  AWS,
  block,
  echo,
  evaluated,
  failure,
  fileText,
  loadStack,
  output,
  planned,
  planning,
  planOf,
  runOf,
  statuses,
  stored,
  unchanged,
  UNKNOWN,
} from './support.js';

const JOB = AWS + block('provider "aws" "job"', 'config { region = "own" }');
const login = (name: string, ...lines: string[]) =>
  block(`component "${name}"`, 'source = "./session"', 'providers = { aws = provider.aws.job }', ...lines);
const bucket = (header: string, ...lines: string[]) =>
  block(header, 'source = "./bucket"', 'providers = { aws = provider.aws.next }', ...lines);
const next = (token: string) => block('provider "aws" "next"', `config { token = ${token} }`);

const UPSTREAM = echo('cluster') + login('login', 'inputs = { name = component.cluster.value }');
const CHAIN = UPSTREAM + next('component.login.token') + bucket('component "app"');

function run(text: string, files = {}) {
  return runOf('', undefined, loadStack(JOB + text, undefined, { 'session/main.tf': SESSION, ...files }));
}

const callsIn = (round: ReturnType<typeof planning>, job: string) =>
  [...fileText(round.spec(job).compiled, 'main.tf').matchAll(/module "login_\d+_(\w+)"/g)].map(([, name]) => name);

describe('a login component', () => {
  it('has no job, and hands its dependencies to its reader', () => {
    const round = planning(run(CHAIN)).finish('plan cluster', planned({ value: 'eks' }));
    expect(statuses(round)).toEqual({ cluster: 'planned', app: 'planning' });
    expect(callsIn(round, 'plan app')).toEqual(['login']);
    expect(round.spec('plan app').compiled.holdsSecrets).toBe(true);
    expect(planOf(round.finish('plan app', planned())).schedule.steps).toMatchObject([
      { component: 'component.cluster' },
      { component: 'component.app', after: ['component.cluster'], dependencies: ['component.cluster'] },
    ]);
  });

  it('defers its reader while one of its inputs is unknown', () => {
    const round = planning(run(CHAIN))
      .finish('plan cluster', planned({ value: UNKNOWN }))
      .finish('evaluate', evaluated(UNKNOWN));
    expect(planOf(round).plan.deferred).toEqual([
      { component: 'component.app', reason: 'the input "name" of component.login is not known until apply' },
    ]);
  });

  it('refuses an input that no plan knows', () => {
    const text = login('login', 'inputs = { name = uuid() }') + next('component.login.token');
    const round = planning(run(text + bucket('component "app"'))).finish('evaluate', evaluated(UNKNOWN));
    expect(round.decision).toMatchObject(failure('Login input is never known while planning'));
  });

  it('opens only the instance that is read, and the login that this one reads', () => {
    const logins =
      login('first') + login('second', 'for_each = toset(["a", "b"])', 'inputs = { parent = component.first.token }');
    const round = planning(run(logins + next('component.second["b"].token') + bucket('component "app"')));
    expect(callsIn(round, 'plan app')).toEqual(['first', 'second']);
  });

  it('is read through the output of an embedded stack', () => {
    const inner =
      JOB + login('login').replace('./', '../') + output('token', 'component.login.token', 'ephemeral = true');
    const text = block('stack "s"', 'source = "./s"') + next('stack.s.token') + bucket('component "app"');
    const round = planning(run(text, { 's/s.tfcomponent.hcl': inner }));
    expect(statuses(round)).toEqual({ app: 'planning' });
    expect(callsIn(round, 'plan app')).toEqual(['login']);
  });

  it('is opened for a removed block, with the current outputs of what it reads', () => {
    const text = UPSTREAM + next('component.login.token') + bucket('removed', 'from = component.app');
    const round = planning(run(text), { stored: stored({ cluster: {}, app: {} }) });
    round.finish('refresh cluster', unchanged({ value: 'current' }));
    expect(callsIn(round, 'plan app')).toEqual(['login']);
    expect(fileText(round.spec('plan app').compiled, 'upstream.tf')).toContain('"current"');
  });

  it.each([
    output('token', 'try(component.login.token, "")'),
    echo('app', 'for_each = try(component.login.token, {})'),
  ])('is refused where a value is stored, even if syntax does not show its mark (%#)', (text) => {
    expect(planning(run(login('login') + text)).decision).toMatchObject(failure('Ephemeral value not allowed'));
  });

  it('drops an empty state of its name, and wants a removed block for one with resources', () => {
    const round = (resources: number, more = '') =>
      planning(run(login('login') + more), { stored: stored({ login: { resources } }) });
    expect(planOf(round(0)).schedule.steps).toMatchObject([{ component: 'component.login', action: 'drop' }]);
    expect(round(1).decision.diagnostics).toMatchObject([{ detail: expect.stringContaining('now a login') }]);
    expect(round(1, block('removed', 'from = component.login', 'source = "./echo"')).spec('plan login')).toMatchObject({
      mode: 'destroy',
    });
  });

  it('refuses a module that it shares with its reader, if that reads path.root', () => {
    const call = 'module "shared" { source = "../shared" }';
    const files = { 'session/call.tf': call, 'bucket/call.tf': call, 'shared/main.tf': 'locals { root = path.root }' };
    const round = planning(run(login('login') + next('component.login.token') + bucket('component "app"'), files));
    expect(round.decision).toMatchObject(failure('Module is shared with a login component'));
  });

  it('is not a module that also has an ordinary output', () => {
    const files = { 'session/more.tf': 'output "host" { value = "a" }' };
    expect(planning(run(login('login'), files)).requested).toEqual(['plan login']);
  });
});
