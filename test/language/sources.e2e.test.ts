import path from 'node:path';
import { strToU8, zipSync } from 'fflate';
import { describe, expect, it } from 'vitest';
import { git, LFS_POINTER, serveRoutes } from '../../libs/sources/test/support.js';
import { enginesSampledBy } from '../support/samples.js';
import { temporaryDirectory, writeStackFiles } from '../support/stack-files.js';
import { applied, approve, changesOf, errorsOf, useSharedDaemon } from '../support/stacks.js';
import { ECHO, echo, output, stackOf } from './snippets.js';

const daemon = useSharedDaemon();

const saying = (word: string) => `resource "terraform_data" "this" { input = "${word}" }
output "word" { value = terraform_data.this.output }`;

async function commit(files: Record<string, string>, repository = temporaryDirectory()) {
  await writeStackFiles(files, repository);
  git(repository, 'init', '--quiet', '--initial-branch=main');
  git(repository, 'add', '--all');
  git(repository, 'commit', '--quiet', '--message=Change');
  return repository;
}

describe.each(enginesSampledBy('opentofu'))('on $name', ({ name: engine }) => {
  it('runs registry modules, as a component and as a call in one', async () => {
    const stack = await daemon.stack({ engine });
    const zip = (word: string) => zipSync({ 'main.tf': strToU8(saying(word)) });
    const { host } = await serveRoutes({
      '/.well-known/terraform.json': { json: { 'modules.v1': '/m' } },
      '/m/acme/word/any/versions': { json: { modules: [{ versions: [{ version: '1.4.0' }, { version: '2.0.0' }] }] } },
      '/m/acme/word/any/1.4.0/download': { json: { location: '/one.zip' } },
      '/m/acme/word/any/2.0.0/download': { json: { location: '/two.zip' } },
      '/one.zip': zip('one'),
      '/two.zip': zip('two'),
    });
    const from = (version: string) => `{\n source = "${host}/acme/word/any"\n version = "${version}"\n}\n`;
    const files = stackOf(
      `component "direct" ${from('~> 1.0')}component "caller" { source = "./caller" }
      ${output('words', '"${component.direct.word} ${component.caller.words}"')}`,
      {
        'caller/main.tf': `module "old" ${from('< 2.0')}module "new" ${from('>= 2.0')}
          output "words" { value = "\${module.old.word} \${module.new.word}" }`,
      },
    );
    applied(await stack.apply(files));
    expect(await stack.outputs()).toEqual({ words: 'one one two' });
  });

  it.concurrent('applies the bytes of a git source that it planned, though the branch has moved', async () => {
    const stack = await daemon.stack({ engine });
    const repository = await commit({
      'stack/main.tfcomponent.hcl': `component "a" { source = "../outer" }\n${output('word', 'component.a.word')}`,
      'outer/main.tf': 'module "inner" { source = "../inner" }\noutput "word" { value = module.inner.word }',
      'inner/main.tf': saying('planned'),
    });
    const files = stackOf(
      `stack "remote" { source = "git::file://${repository}//stack?ref=main" }\n${output('word', 'stack.remote.word')}`,
    );
    const waiting = await stack.run(files);
    await commit(
      { 'inner/main.tf': 'resource "terraform_data" "this" {}\noutput "word" { value = [][0] }' },
      repository,
    );
    applied(await approve(stack.client, waiting));
    expect(await stack.outputs()).toEqual({ word: 'planned' });
    expect(errorsOf(await stack.plan(files))).toMatchObject([
      { range: { filename: expect.stringMatching(/^git::file:.*\?ref=main\/\/inner\/main\.tf$/), start: { line: 2 } } },
    ]);
  });

  it.concurrent("runs a remote module with an LFS pointer, and fails by the file's name if it is read", async () => {
    const stack = await daemon.stack({ engine });
    const repository = await commit({
      'docs/logo.png': LFS_POINTER,
      'main.tf': `variable "read" {}
        output "file" { value = var.read ? filesha256(format("%s/docs/logo.png", path.module)) : null }
        output "files" { value = var.read ? fileset(path.module, "docs/*") : null }`,
    });
    const reading = (read: boolean) =>
      stack.plan(stackOf(`component "a" {\n source = "git::file://${repository}"\n inputs = { read = ${read} }\n}`));
    expect(await reading(false)).toMatchObject({ status: 'planned' });
    const naming = { detail: expect.stringContaining('docs/logo.png') };
    expect(errorsOf(await reading(true))).toMatchObject([naming, naming]);
  });

  it.concurrent("runs modules above the stack's folder, without the files that are ignored", async () => {
    const stack = await daemon.stack({ engine });
    const repository = await commit({
      'stacks/shop/main.tfcomponent.hcl': `component "a" { source = "../../modules/list" }\n${output('files', 'component.a.files')}`,
      'stacks/shop/main.tfdeploy.hcl': 'deployment "test" {}',
      'modules/list/main.tf': 'output "files" { value = join(" ", fileset(path.module, "*")) }',
      'modules/list/kept.txt': '',
      'modules/list/notes.md': '',
      '.terraformignore': '*.md\n',
    });
    applied(await stack.apply(path.join(repository, 'stacks/shop')));
    expect(await stack.outputs()).toEqual({ files: 'kept.txt main.tf' });
  });
});

describe('files as people save them', () => {
  const clean = stackOf(
    `variable "name" {\n  type = string\n}\nlocals {\n  text = <<-EOT\n    Grüße, \${var.name}\n      日本語 🚀\n  EOT\n}
${echo('a', 'local.text', 'for_each = toset(["é"])').replace('./echo', './my modules/écho')}${output('text', 'component.a["é"].value')}`,
    {
      'main.tfdeploy.hcl': 'deployment "test" {\n  inputs = { name = "Ωμέγα" }\n}\n',
      'my modules/écho/main.tf': `${ECHO}import {\n  to = terraform_data.old\n  id = "старый"\n}\nresource "terraform_data" "old" {}\n`,
    },
  );
  const variants = {
    CRLF: (text: string) => text.replaceAll('\n', '\r\n'),
    'a byte-order mark': (text: string) => `\uFEFF${text}`,
    tabs: (text: string) => text.replaceAll(/^ {2}(?=\w+ +=)/gm, '\t').replaceAll(' = ', '\t=\t'),
    'unquoted labels': (text: string) => text.replaceAll(/^(\w+) "(\w+)"/gm, '$1 $2'),
    'no final newline': (text: string) => text.trimEnd(),
  };

  it.concurrent.each(enginesSampledBy('opentofu'))(
    'give the plan of clean files, on $name',
    async ({ name: engine }) => {
      const stack = await daemon.stack({ engine });
      const saved = (...changes: ((text: string) => string)[]) =>
        writeStackFiles(
          Object.fromEntries(
            Object.entries(clean).map(([name, text]) => [name, changes.reduce((all, change) => change(all), text)]),
          ),
          path.join(temporaryDirectory(), 'my stack (ü)'),
        );
      const planOf = async (folder: string) => stack.client.plan((await stack.plan(folder)).id, 1);
      const expected = await planOf(await saved());
      for (const [name, change] of Object.entries(variants))
        expect(await planOf(await saved(change)), name).toEqual(expected);

      expect(changesOf(applied(await stack.apply(await saved(...Object.values(variants).reverse()))))).toHaveLength(1);
      expect(await stack.outputs()).toEqual({ text: 'Grüße, Ωμέγα\n  日本語 🚀\n' });
    },
  );
});
