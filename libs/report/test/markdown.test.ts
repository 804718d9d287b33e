import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { describe, expect, it } from 'vitest';
import { COMMENT_LIMITS, renderMarkdown, type ReportedRun } from '#report';
import { added, changed, object, planOf, removed, resource } from '../../../apps/cli/test/support/plans.js';

const markdown = new MarkdownIt({ html: true, linkify: true });
const planned = (deployment: string, plan: ReportedRun['plan']): ReportedRun => ({
  run: { deployment, status: 'planned', reason: null, diagnostics: [] },
  plan,
});
const creating = (count: number) =>
  Array.from({ length: count }, (_, index) => resource(['create'], object('create', { name: added(`n${index}`) })));

/** The page without what its code elements hold. */
const outsideCode = (text: string) => markdown.render(text).replace(/(<code[^>]*>)[^<]*/g, '$1');

function reportWith(text: string) {
  const diff = object('update', { [text]: changed('old', text), lines: added(`a\n${text}\nb`) });
  const plan = planOf([resource(['update'], diff, { address: text, name: text, movedFrom: text })], {
    deferred: [{ component: text, reason: text }],
    outputs: [{ name: text, diff: added(text) }],
    published: [{ name: text, diff: added(text) }],
  });
  Object.assign(plan.components[0]!, {
    component: text,
    invocations: [{ address: text, type: text, name: text, trigger: { resource: text, event: text }, arguments: diff }],
    provisioners: [
      {
        type: text,
        when: 'create',
        resources: [text],
        filename: text,
        line: 1,
        arguments: [{ name: text, source: text }],
      },
    ],
    files: ['create', 'delete'].map((action) => ({ path: text, action })),
    unrecognized: [text],
  });
  const diagnostics = (['error', 'warning'] as const).map((severity) => ({ severity, summary: text, detail: text }));
  return renderMarkdown({
    stack: text,
    runs: [{ plan, run: { deployment: text, status: 'failed', reason: text, diagnostics } }],
  });
}

describe('a plan as Markdown', () => {
  it('has all that the apply runs, carries and publishes', () => {
    const plan = planOf(creating(1), { published: [{ name: 'vpc', diff: removed('vpc-1') }] });
    const trigger = { resource: 'aws_vpc.main', event: 'after_create' };
    Object.assign(plan.components[0]!, {
      invocations: [
        {
          address: 'action.a.b',
          type: 'a',
          name: 'b',
          trigger,
          arguments: object('create', { command: added('curl') }),
        },
      ],
      provisioners: [
        {
          type: 'local-exec',
          when: 'create',
          resources: ['aws_vpc.main'],
          filename: 'net/main.tf',
          line: 3,
          arguments: [{ name: 'command', source: '"sh run.sh"' }],
        },
      ],
      files: [
        { path: 'net/app.zip', action: 'create', size: 3 },
        { path: 'net/run.sh', action: 'update', size: 5 },
      ],
      unrecognized: ['"hooks" in the plan file'],
    });
    expect(renderMarkdown({ stack: 'shop', runs: [planned('dev', plan)] })).toMatchInlineSnapshot(`
      "### Plan for stack \`shop\`

      | Deployment | Status | Changes |
      | --- | --- | --- |
      | \`dev\` | planned | 1 to add, 0 to change, 0 to destroy; **1 action to invoke**; **1 provisioner to run**; **1 new file to carry**; **1 configuration file altered while planning**; **1 published output to withdraw**; **1 part that stackd cannot read** |

      <details><summary>Changes to <code>dev</code></summary>

      \`\`\`diff
      Changes to published outputs, which start runs in the stacks that read them:
      -   vpc = "vpc-1" -> null

      ── component.net

        The apply may do more than is shown. Upgrade stackd, which cannot read:
          "hooks" in the plan file

        Planning altered files of the configuration. The apply gets them as altered, not as uploaded:
      !     net/run.sh (5 bytes)

        # aws_vpc.main will be created
      +   resource "aws_vpc" "main" {
      +       name = "n0"
          }

        # action.a.b will be invoked after aws_vpc.main is created
        ! action "a" "b" {
      +       command = "curl"
          }

        # A provisioner will run on creating aws_vpc.main
        # (as written in net/main.tf line 3)
        ! provisioner "local-exec" {
              command = "sh run.sh"
          }

        Planning wrote files, which are carried to the apply:
      +     net/app.zip (3 bytes)
      \`\`\`

      </details>
      "
    `);
  });

  it('has a table of deployments, and each diff with its symbols in the first column', () => {
    const diff = object('update', { size: changed(1, 2), zone: removed('a'), notes: added('- one\n- two') });
    const runs = [
      { ...planned('dev', planOf([resource(['update'], diff)])), url: 'https://stackd.test/runs/1' },
      planned('prod', planOf([])),
    ];
    expect(renderMarkdown({ stack: 'shop', runs })).toMatchInlineSnapshot(`
      "### Plan for stack \`shop\`

      | Deployment | Status | Changes |
      | --- | --- | --- |
      | [\`dev\`](<https://stackd.test/runs/1>) | planned | 0 to add, 1 to change, 0 to destroy |
      | \`prod\` | planned | No changes |

      <details><summary>Changes to <code>dev</code></summary>

      \`\`\`diff
      ── component.net

        # aws_vpc.main will be updated in-place
      !   resource "aws_vpc" "main" {
      !       size  = 1 -> 2
      -       zone  = "a" -> null
      +       notes = <<-EOT
                  - one
                  - two
              EOT
          }
      \`\`\`

      </details>
      "
    `);
  });

  it('keeps any name, key, value or message as text', () => {
    const pieces = [
      '`',
      '```',
      '````',
      '~~~',
      '\n',
      '\r',
      '\n\n',
      '|',
      '\\',
      '\\|',
      '</details>',
      '<img src=x>',
      '<!--',
      '[a](b)',
      '*',
      '_',
      '@all',
      '/merge',
      '>>>',
      'www.a.test',
      ' ',
      '\u001b[31m+',
    ];
    const texts = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 8 }).map((parts) => parts.join(''));
    const expected = outsideCode(reportWith('plain'));
    const property = fc.property(texts, (text) => {
      const report = reportWith(text);
      expect(outsideCode(report)).toBe(expected);
      expect(report).not.toMatch(/^[/>]/m);
    });
    fc.assert(property, { seed: 7, numRuns: 300 });
  });

  it('is cut to a limit with every deployment and every destroy still in it', () => {
    const destroy = resource(['delete'], object('delete', { name: removed('precious') }));
    const runs = [planned('big', planOf([...creating(3000), destroy])), planned('small', planOf(creating(1)))];
    const report = renderMarkdown({ stack: 'shop', runs }, COMMENT_LIMITS.github);
    expect(report.length).toBeLessThanOrEqual(COMMENT_LIMITS.github);
    expect(report.length).toBeGreaterThan(COMMENT_LIMITS.github - 200);
    expect(report).toMatch(/\*\*1 to destroy\*\*.*precious.*more lines left out.*Changes to <code>small/s);
    expect(markdown.render(report).match(/<\/details>/g)).toHaveLength(2);
  });

  it('fits the limit with more deployments than the table has room for', () => {
    const runs = Array.from({ length: 500 }, (_, index) => planned(`deployment-${index}`, planOf(creating(2))));
    const report = renderMarkdown({ stack: 'shop', runs }, 10_000);
    expect(report.length).toBeLessThanOrEqual(10_000);
    expect(report).toMatch(/\| and 4\d\d more \|/);
  });
});
