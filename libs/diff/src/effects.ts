import type { RoundPlan } from '#contracts';

/** What a plan does besides changing resources, in phrases such as "1 action to invoke". */
export function otherEffects({ components, published = [] }: RoundPlan): string[] {
  const invocations = components.flatMap((each) => each.invocations ?? []);
  const provisionerRuns = components.flatMap((each) => each.provisioners ?? []).flatMap(({ resources }) => resources);
  const files = components.flatMap((each) => each.files ?? []);
  const created = files.filter(({ action }) => action === 'create').length;
  const withdrawn = published.filter(({ diff }) => diff.action === 'delete').length;
  const counted: [count: number, noun: string, rest: string][] = [
    [invocations.length, 'action', 'to invoke'],
    [provisionerRuns.length, 'provisioner', 'to run'],
    [created, 'new file', 'to carry'],
    [files.length - created, 'configuration file', 'altered while planning'],
    [published.length - withdrawn, 'output', 'to publish'],
    [withdrawn, 'published output', 'to withdraw'],
    [components.flatMap((each) => each.unrecognized ?? []).length, 'part', 'that stackd cannot read'],
  ];
  return counted.flatMap(([count, noun, rest]) =>
    count > 0 ? [`${count} ${noun}${count === 1 ? '' : 's'} ${rest}`] : [],
  );
}
