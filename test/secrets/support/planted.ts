import { createHash } from 'node:crypto';

export const STAGES = ['validation', 'evaluate', 'plan', 'apply'] as const;
export type Stage = (typeof STAGES)[number];

/** Random text for each source. `control` is not sensitive, and goes wherever the others go. */
export type Seeds = Record<'variable' | 'set' | 'stable' | 'upstream' | 'published' | 'attribute' | 'control', string>;

/** How an error or a program may print a value. */
export const ENCODINGS = {
  plain: (value: string) => value,
  query: (value: string) => `urlencode(${value})`,
  json: (value: string) => `jsonencode(${value})`,
  quoted: (value: string) => `format("%q", ${value})`,
};

/** The part of a value that every encoding leaves alone, and that is in no file of the configuration. */
export const coreOf = (seed: string) => createHash('md5').update(seed).digest('hex');

/** The secrets that the test cannot choose: a token, its signature alone, and a password that the apply makes. */
export const GENERATED = [/eyJ[\w-]+\.eyJ[\w-]+\.[\w-]{20}/, /signature-[\w-]{20}/, /made-[A-Za-z\d]{24}/];

const AWKWARD = ' ~*<é';
export const valueOf = (seed: string) => AWKWARD + coreOf(seed);
const computed = (seed: string) => `"${AWKWARD}\${md5("${seed}")}"`;

export const publisher = (seed: string) => ({
  'main.tfcomponent.hcl': `output "value" {\n type = string\n sensitive = true\n value = ${computed(seed)}\n}`,
  'main.tfdeploy.hcl': 'deployment "test" {}\npublish_output "value" { value = deployment.test.value }',
});

interface Planting {
  seeds: Seeds;
  stage: Stage;
  encoding: keyof typeof ENCODINGS;
  variableSet: string;
  publisher: string;
  /** Holds the value of `seeds.attribute`, outside the configuration. */
  attributeFile: string;
}

const variable = (name: string, body = '') => `variable "${name}" {\n type = string\n ${body}\n}\n`;
const STORED = ['variable', 'stable', 'published', 'control'];
const EPHEMERAL = ['set', 'token'];

/** A stack that gets a secret from each kind of source, and fails at one stage with errors that quote them all. */
export function plantedStack({ seeds, stage, encoding, variableSet, publisher: upstream, attributeFile }: Planting) {
  const encoded = ENCODINGS[encoding];
  const at = (wanted: Stage, text: string) => (stage === wanted ? text : '');
  // The engines quote this function's argument, whatever its marks.
  const quoting = (values: string[]) => `cidrhost(join(" | ", [${values.map(encoded).join(', ')}]), 1)`;
  const given = [...[...STORED, ...EPHEMERAL].map((name) => `var.${name}`), '"signature-${split(".", var.token)[2]}"'];
  const rule = (name: string) =>
    at(
      'validation',
      `validation {\n condition = var.${name} == ""\n error_message = "\${var.${name}} is wrong."\n}
      validation {\n condition = ${quoting([`var.${name}`])} != ""\n error_message = "Never reached."\n}`,
    );
  const marks = { variable: 'sensitive = true', set: 'ephemeral = true', token: 'ephemeral = true' };

  return {
    'main.tfdeploy.hcl': `
      identity_token "cloud" { audience = ["test"] }
      store "varset" "set" {
        name     = "${variableSet}"
        category = "terraform"
      }
      upstream_input "other" {
        type   = "stack"
        source = "app.terraform.io/default/default/${upstream}"
      }
      deployment "test" {
        inputs = {
          variable  = ${computed(seeds.variable)}
          control   = ${computed(seeds.control)}
          set       = store.varset.set.set
          stable    = store.varset.set.stable.stable
          published = upstream_input.other.value
          token     = identity_token.cloud.jwt
        }
      }`,
    'main.tfcomponent.hcl': `
      required_providers {
        local  = { source = "hashicorp/local" }
        random = { source = "hashicorp/random" }
      }
      provider "local" "this" {}
      provider "random" "this" {}
      ${[...STORED, ...EPHEMERAL]
        .map((name) => variable(name, `${name === 'stable' ? marks.variable : (marks[name] ?? '')}\n${rule(name)}`))
        .join('')}
      component "db" { source = "./db" }
      component "app" {
        source    = "./app"
        ${at('evaluate', `for_each = toset([nonsensitive(${quoting([...STORED.map((name) => `var.${name}`), 'component.db.value'])})])`)}
        inputs    = { ${[...STORED, ...EPHEMERAL].map((name) => `${name} = var.${name}`).join(', ')}, upstream = component.db.value }
        providers = { local = provider.local.this, random = provider.random.this }
      }`,
    'db/main.tf': `output "value" {\n value = ${computed(seeds.upstream)}\n sensitive = true\n}`,
    'app/main.tf': `
      ${[...STORED, 'upstream'].map((name) => variable(name)).join('')}
      ${EPHEMERAL.map((name) => variable(name, 'ephemeral = true')).join('')}
      data "local_sensitive_file" "key" { filename = "${attributeFile}" }
      locals {
        stored = [${[...STORED, 'upstream'].map((name) => `var.${name}`).join(', ')}, data.local_sensitive_file.key.content]
      }
      ${at(
        'plan',
        `data "local_file" "missing" {
          count    = length(local.stored)
          filename = "missing/\${${encoded('local.stored[count.index]')}}"
        }
        locals { quoted = ${quoting(given)} }`,
      )}
      ${at(
        'apply',
        `resource "random_password" "made" {
          length  = 24
          special = false
        }
        resource "random_pet" "named" { prefix = join("-", concat(local.stored, ["made", random_password.made.result])) }
        resource "terraform_data" "printing" {
          provisioner "local-exec" {
            command     = "printenv TEXT; exit 1"
            environment = { TEXT = nonsensitive(join(" | ", [${['random_pet.named.id', ...STORED.map((name) => `var.${name}`)].map(encoded).join(', ')}])) }
          }
        }
        resource "terraform_data" "checking" {
          lifecycle {
            precondition {
              condition     = ${quoting([...given, 'random_pet.named.id'])} != ""
              error_message = "Never reached."
            }
          }
        }`,
      )}`,
  };
}
