const TIMES = ['iat', 'nbf', 'exp'];

/** Prints the claims that the last run's plan and apply of one component were given. The API never has the tokens. */
export async function showClaims({ url, token }, stack) {
  const list = async (route) => {
    const response = await fetch(`${url}/v1/${route}`, { headers: { authorization: `Bearer ${token}` } });
    if (!response.ok) throw new Error(`GET /v1/${route} answered ${response.status}.`);
    return (await response.json()).items;
  };
  const [run] = await list(`stacks/${stack}/runs`);
  const jobs = (await list(`runs/${run.id}/jobs`)).filter((job) => job.identities.length > 0);
  const applyJob = jobs.find((job) => job.kind === 'apply');
  const planJob = jobs.find((job) => job.kind === 'plan' && job.component === applyJob?.component);
  if (!planJob) throw new Error('No component was given a token at both plan and apply.');

  const [plan, apply] = [planJob, applyJob].map((job) => readable(job.identities[0].claims));
  const names = Object.keys(plan);
  const differing = names.filter((name) => plan[name] !== apply[name]);
  printTable([
    [planJob.component, 'PLAN', 'APPLY'],
    ...differing.map((name) => [name, ...withoutSharedStart(name, plan[name], apply[name])]),
  ]);
  console.log('\nThe same in both:');
  printTable([
    ['sub', `${sharedStart(plan.sub, apply.sub)}…`],
    ...names.filter((name) => !differing.includes(name)).map((name) => [name, plan[name]]),
  ]);
  console.log('\nA cloud that trusts these claims can let the plan read, and only the approved apply write.\n');
}

function readable(claims) {
  const textOf = (name, value) => (TIMES.includes(name) ? new Date(value * 1000).toISOString() : String(value));
  return Object.fromEntries(Object.entries(claims).map(([name, value]) => [name, textOf(name, value)]));
}

/** Two whole subjects do not fit side by side. */
function withoutSharedStart(name, ...values) {
  return name === 'sub' ? values.map((value) => `…${value.slice(sharedStart(...values).length)}`) : values;
}

function sharedStart(first, second) {
  const length = first.split('').findIndex((character, index) => character !== second[index]);
  return first.slice(0, length).replace(/[^:]*:[^:]*$/, '');
}

function printTable(rows) {
  const widthOf = (column) => Math.max(...rows.map((row) => row[column].length));
  for (const row of rows)
    console.log(
      `  ${row
        .map((cell, column) => cell.padEnd(widthOf(column)))
        .join('  ')
        .trimEnd()}`,
    );
}
