import { describe, expect, it } from 'vitest';
import { appliedFingerprints, type ChangeTracking, disprovedFingerprints } from '#planner';
import { readManifest } from '#sources';
import { writeArchive } from '../../sources/src/archive/write.js';
import {
  applied,
  applying,
  block,
  change,
  deployment,
  echo,
  failed,
  fileText,
  loadStack,
  named,
  planned,
  planning,
  planOf,
  reading,
  runOf,
  stored,
  unchanged,
  UNKNOWN,
} from './support.js';

type Files = Record<string, string>;

const ENVIRONMENT = { settings: '', workerProviders: '', variables: [] };

async function trackingOf(files: Files, fingerprints = new Map<string, string>()): Promise<ChangeTracking> {
  const members = Object.entries({ 'README.md': '', ...files }).map(([path, text]) => {
    const content = Buffer.from(text);
    return { kind: 'file' as const, path, mode: 0o644, size: content.length, read: () => content };
  });
  const upload = await readManifest(await writeArchive(members));
  return {
    environment: ENVIRONMENT,
    sources: { upload, stackDirectory: '.', packages: [] },
    appliedFingerprint: (component) => fingerprints.get(component),
  };
}

const component = (name: string, ...lines: string[]) => block(`component "${name}"`, `source = "./${name}"`, ...lines);

describe('the files that count for an instance', () => {
  const FILES = {
    'app/notes.txt': 'a',
    'app/plain.tftpl': '${name}',
    'app/reading.tftpl': '${file("../shared/x.txt")}',
    'sibling/main.tf': 'variable "value" { default = null }\n',
    'sibling/page.txt': 'a',
    'shared/x.txt': 'a',
    'shared/sample.tf': '# a',
  };
  const EDITS = ['app/notes.txt', 'shared/x.txt', 'shared/sample.tf', 'sibling/page.txt', 'sibling/main.tf', 'inputs'];
  const [OWN, DATA] = [EDITS.slice(0, 1), EDITS.slice(0, 4)];

  async function draftOf(code: string, input: string, edited?: string) {
    const files: Files = {
      ...FILES,
      'app/main.tf': `variable "value" { default = null }\n${/^\w+ "/.test(code) ? code : `locals { it = ${code} }`}\n`,
      'main.tfcomponent.hcl':
        component('sibling', `inputs = {\n${edited === 'inputs' ? '\nvalue = 2' : 'value = 1'}\n}`) +
        component('app', `inputs = { value = ${input} }`),
    };
    if (edited && edited in files) files[edited] += '\n# edited\n';
    const run = { ...runOf(''), ...loadStack('', deployment(), files) };
    const spec = planning(run, { tracking: await trackingOf(files) }).spec('plan app');
    return spec.kind === 'plan' && spec.draft;
  }

  it.each([
    ['1', '1', OWN],
    ['templatefile("${path.module}/plain.tftpl", {})', '1', OWN],
    ['file("${path.module}/../shared/x.txt")', '1', [...OWN, 'shared/x.txt']],
    ['filemd5("${path.root}/../sibling/main.tf")', '1', [...OWN, 'sibling/main.tf']],
    ['file("../shared/x.txt")', '1', [...OWN, 'shared/x.txt']],
    ['1', 'file("shared/x.txt")', [...OWN, 'shared/x.txt']],
    ['1', 'fileset(".", "shared/*.txt")', DATA],
    ['1', 'abspath("shared")', DATA],
    ['file("${path.module}/${var.value}")', '"x"', DATA],
    ['file("${path.module}/../${var.value}/x.txt")', '"shared"', DATA],
    ['file(var.value)', '"../shared/x.txt"', DATA],
    ['"cd ${path.module} && sh ../shared/run.sh"', '1', DATA],
    ['"${path.module}/../sibling"', '1', EDITS.slice(0, 5)],
    ['var.value', '"../sibling"', EDITS.slice(0, 5)],
    ['file("${path.module}/../${var.value}/main.tf")', '"sibling"', EDITS],
    ['file(format("%s/%s", var.value, "main.tf"))', '"x"', EDITS],
    ['fileset("${path.module}/..", "**")', '1', EDITS],
    ['dirname(path.module)', '1', EDITS],
  ])('%s, given %s', async (code, input, expected) => {
    const before = await draftOf(code, input);
    expect(before).toBeTypeOf('string');
    const after = await Promise.all(EDITS.map((edit) => draftOf(code, input, edit)));
    expect(EDITS.filter((_, index) => after[index] !== before)).toEqual(expected);
  });

  it.each([
    ['timestamp()', '1'],
    ['"a-${core::uuid()}"', '1'],
    ['1', 'plantimestamp()'],
    ['1', 'timestamp()'],
    ['file("/etc/hostname")', '1'],
    ['file(var.value)', '"/etc/hostname"'],
    ['templatefile("${path.module}/reading.tftpl", {})', '1'],
    ['templatefile("${path.module}/${var.value}.tftpl", {})', '"reading"'],
    ['data "terraform_remote_state" "other" { backend = "local" }', '1'],
  ])('always plans %s, given %s', async (code, input) => {
    expect(await draftOf(code, input)).toBeUndefined();
  });
});

describe('a round that plans only what changed', () => {
  const CHAIN = echo('a', 'inputs = { value = 1 }') + reading('b', 'a') + reading('c', 'b');
  const STORED = stored({ a: {}, b: {}, c: {} });
  const SAME = { value: 'stored' };

  /** Applies the components for the first time, and starts a round over the edited ones. */
  async function after(components: string, edited: string, files: Files = {}, instances = STORED) {
    const runFor = (text: string) => ({ ...runOf(''), ...loadStack(text, deployment(), files) });
    const first = planning(runFor(components), { tracking: await trackingOf(files) });
    for (const name of 'abc') first.finish(`plan ${name}`, planned({ value: UNKNOWN }));
    const apply = applying(first);
    for (const name of 'abc') apply.finish(`apply ${name}`, applied([...instances.get(`component.${name}`)!.outputs!]));
    const fingerprints = appliedFingerprints(apply.decision.done, apply.jobs);
    const tracking = await trackingOf(files, fingerprints);
    return Object.assign(planning(runFor(edited), { tracking, stored: instances }), { fingerprints });
  }

  const omitted = (round: Parameters<typeof planOf>[0]) =>
    planOf(round).plan.omitted?.map((each) => each.component.replace('component.', ''));
  const editingC = (text: string) => text.replace('component.b.value', '[component.b.value]');
  const editingA = (text: string) => text.replace('value = 1', 'value = 2');

  it('asks for no job if nothing changed', async () => {
    const round = await after(CHAIN, CHAIN);
    expect(round.jobs.size).toBe(0);
    expect(omitted(round)).toEqual(['a', 'b', 'c']);
    expect(applying(round).decision.outcome.kind).toBe('applied');
  });

  it('gives a changed instance the stored outputs of the others', async () => {
    const round = await after(CHAIN, editingC(CHAIN));
    expect(round.requested).toEqual(['plan c']);
    expect(fileText(round.spec('plan c').compiled, 'upstream.tf')).toContain('"stored"');
  });

  it.each([
    ['the same', SAME, []],
    ['another', { value: 'new' }, ['plan b']],
    ['an unknown', { value: UNKNOWN }, ['plan b']],
  ])('plans a dependant unless its upstream keeps the output: %s one', async (_, outputs, requested) => {
    expect((await after(CHAIN, editingA(CHAIN))).finish('plan a', planned(outputs)).requested).toEqual(requested);
  });

  it('keeps the order through an instance that it leaves out', async () => {
    const round = (await after(CHAIN, editingA(editingC(CHAIN)))).finish('plan a', planned(SAME));
    const apply = applying(round.finish('plan c', planned()));
    expect(apply.requested).toEqual(['apply a']);
    expect(apply.finish('apply a', applied(SAME)).requested).toEqual(['apply c']);
  });

  it('takes another round if an output that it rested on comes out otherwise', async () => {
    const round = (await after(CHAIN, editingA(editingC(CHAIN)))).finish('plan a', planned(SAME));
    const { decision } = applying(round.finish('plan c', planned())).finish('apply a', applied({ value: 'other' }));
    expect(decision).toMatchObject({ requests: [], outcome: { kind: 'unfinished' }, done: [{ action: 'apply' }] });
  });

  describe('reads a stored output again if it could be a credential', () => {
    const source = (value: string) => ({
      'a/main.tf': `variable "value" {}\nmodule "auth" { source = "./auth" }\noutput "value" { value = ${value} }`,
      'a/auth/main.tf': `
        data "terraform_token" "this" {}
        locals { token = data.terraform_token.this.token }
        output "token" { value = local.token }
        output "name" { value = "name" }`,
    });
    const chain = component('a', 'inputs = { value = 1 }') + reading('b', 'a') + reading('c', 'b');

    it('from a data source, through a child module and another component', async () => {
      const round = await after(chain, editingC(chain), source('module.auth.token'));
      expect(round.requested).toEqual(['refresh a']);
      round.finish('refresh a', unchanged({ value: 'fresh' })).finish('refresh b', unchanged({ value: 'fresh' }));
      expect(JSON.stringify(round.spec('plan c').compiled)).not.toContain('stored');
      expect(omitted(round.finish('plan c', planned()))).toEqual(['a', 'b']);
    });

    it('and not one that only stands beside it', async () => {
      expect((await after(chain, editingC(chain), source('module.auth.name'))).requested).toEqual(['plan c']);
    });

    it('by being sensitive', async () => {
      const instances = stored({ a: {}, b: { outputs: named(SAME, true) }, c: {} });
      expect((await after(CHAIN, editingC(CHAIN), {}, instances)).requested).toEqual(['refresh b']);
    });
  });

  it.each([
    ['changes', CHAIN, planned(SAME), ['component.a']],
    ['an error', CHAIN, failed(), ['component.a']],
    ['drift', editingA(CHAIN), planned(SAME, { drift: [change('update')] }), ['component.a']],
    ['nothing', CHAIN, unchanged(SAME), []],
    ['the changes of an edit', editingA(CHAIN), planned(SAME), []],
  ])('learns from a full plan that finds %s', async (_, components, result, disproved) => {
    const { fingerprints } = await after(CHAIN, CHAIN);
    const full = planning(components, { tracking: await trackingOf({}), stored: STORED }).finish('plan a', result);
    expect(disprovedFingerprints(full.jobs, (name) => fingerprints.get(name))).toEqual(disproved);
  });
});
