import type { Diagnostic, NamedValue } from '#contracts';
import { diagnosticAt, namesReached, type PublishOutputBlock } from '#stacks';
import type { RunSetting } from './model.js';

/** The deployments that a published output was read from. */
export type PublishedSource = { name: string; deployments: string[] };

export interface Published {
  readonly outputs: readonly NamedValue[];
  readonly sources: readonly PublishedSource[];
}

/** The part of a stack's published outputs that one run decides. */
export interface PublishingShare {
  /** With only the blocks that the run may publish. */
  readonly setting: RunSetting;
  /** What is published now, and is the run's to change or withdraw. */
  readonly own: readonly NamedValue[];
  readonly warnings: readonly Diagnostic[];
  /** All that is published, once the run's blocks have these values. */
  readonly merge: (outputs: readonly NamedValue[]) => Published;
}

/**
 * Published outputs belong to the whole stack. An author whose role is for some deployments must neither read the
 * others' outputs through them, nor replace what other stacks take to come from those.
 */
export function publishingShare(
  run: RunSetting,
  current: Published,
  authorDeployments: readonly string[] | undefined,
): PublishingShare {
  const { configuration, deployment } = run;
  const readBy = ({ value }: PublishOutputBlock): string[] => [
    ...namesReached(configuration.deployments, [value], 'deployment'),
  ];
  const reach = authorDeployments && [...authorDeployments, deployment.name];
  const isInReach = (names: readonly string[] = []): boolean =>
    !reach || (names.length > 0 && names.every((name) => reach.includes(name)));
  const sourceOf = new Map(current.sources.map(({ name, deployments }) => [name, deployments]));
  const kept = current.outputs.filter(({ name }) => !isInReach(sourceOf.get(name)));
  const isKept = (output: { name: string }): boolean => kept.some(({ name }) => name === output.name);

  const all = [...configuration.deployments.publishOutputs.values()];
  const blocks = all.filter((block) => isInReach(readBy(block)) && !isKept(block));
  const publishOutputs = new Map(blocks.map((block) => [block.name, block]));
  const isMissed = (block: PublishOutputBlock): boolean =>
    !publishOutputs.has(block.name) && (readBy(block).length === 0 || readBy(block).includes(deployment.name));
  return {
    setting: {
      ...run,
      configuration: { ...configuration, deployments: { ...configuration.deployments, publishOutputs } },
    },
    own: current.outputs.filter((output) => !isKept(output)),
    warnings: all.filter(isMissed).map(notPublished),
    merge: (outputs) => ({
      outputs: [...kept, ...outputs],
      sources: [
        ...current.sources.filter(isKept),
        ...blocks.map((block) => ({ name: block.name, deployments: readBy(block) })),
      ],
    }),
  };
}

function notPublished({ name, header }: PublishOutputBlock): Diagnostic {
  const detail =
    `This run leaves "${name}" as it is, since the configuration's author has a role for some deployments only, and ` +
    'its value is not known to come from those alone. An approver of the whole stack can upload and apply these files.';
  return { ...diagnosticAt(header, 'Output is not published', detail), severity: 'warning' };
}
