import type { Claim, CreateStack, StackdClient } from '#contracts';
import { Periodic } from '../../apps/server/src/platform/index.js';
import type { InProcessServer } from '../support/in-process.js';
import { component, DrivenStack, oneComponent } from '../support/runs.js';
import { claimOf, SCRIPTED_ENGINE } from '../support/scripted-worker.js';

/** A stack of independent components, whose only deployment is `dev` unless others are named. */
export function wideStack(client: StackdClient, settings: CreateStack, components: number, deployments = ['dev']) {
  return DrivenStack.create(client, settings, {
    ...oneComponent(''),
    'main.tfcomponent.hcl': Array.from({ length: components }, (_, n) => component(`c${n}`)).join(''),
    'main.tfdeploy.hcl': deployments.map((name) => `deployment "${name}" {}\n`).join(''),
  });
}

export const PLAN = { operation: 'plan', autoApprove: false } as const;

export async function stopLoops(servers: InProcessServer[]) {
  for (const { app } of servers) await app.get(Periodic).onModuleDestroy();
}

/** A pool's worker that the test plays by hand. */
export function workerByHand(first: InProcessServer, pool: string) {
  const route = `workers/${pool}/claims`;

  /** One call. Gives its answer, with the credential. */
  async function ask(terms?: Partial<Claim>, server = first, token = first.workerToken) {
    const claim = claimOf({ pool, ...terms });
    return { credential: claim.credential, ...(await server.callAsWorker(token, `POST ${route}`, claim)) };
  }

  return {
    route,
    ask,
    /** Asks until the answer is a job or a refusal. */
    claim: async (...how: Parameters<typeof ask>) => {
      for (;;) {
        const answer = await ask(...how);
        if (answer.status !== 204) return answer;
      }
    },
    /** Runs start only while it counts as live, which is for half a minute. */
    register: () =>
      first.callAsWorker(first.workerToken, `PUT workers/${pool}`, {
        name: pool,
        pool,
        engines: [SCRIPTED_ENGINE],
        sandboxed: true,
      }),
    fail: ({ credential, jobId }: { credential: string; jobId: string }) =>
      first.callAsWorker(credential, `POST jobs/${jobId}/result`, {
        outcome: 'failed',
        diagnostics: [],
        providers: [],
      }),
  };
}
