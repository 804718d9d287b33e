import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { type Deployment, type Job, type RoundPlan, type Run, type Stack, isProblem } from '#contracts';
import type { DeploymentName } from '../paths.js';
import { UNTIL_LOADED } from './cache.js';
import { all, api, bulkApi } from './client.js';

const QUEUE_POLL_MS = 2000;

export function useStacks(): UseQueryResult<Stack[]> {
  return useQuery({ queryKey: ['stacks'], queryFn: () => all(bulkApi.stacks()) });
}

export function useStack(name: string): UseQueryResult<Stack> {
  return useQuery({ queryKey: ['stack', name], queryFn: () => api.stack(name) });
}

export function useDeployment({ stack, deployment }: DeploymentName): UseQueryResult<Deployment> {
  const name = { stack, deployment };
  return useQuery({ queryKey: ['deployment', name], queryFn: () => api.deployment(name) });
}

/** The run's events keep this up to date: see `useLiveRun`. */
export function useRun(id: string): UseQueryResult<Run> {
  return useQuery({ queryKey: ['run', id], queryFn: () => api.run(id), ...UNTIL_LOADED });
}

/** Polled as well while the run goes on, since no event reports that a job has started. */
export function useJobs({ id, finishedAt }: Run): UseQueryResult<Job[]> {
  return useQuery({
    queryKey: ['run', id, 'jobs', finishedAt],
    placeholderData: (previous) => previous,
    queryFn: () => all(bulkApi.jobs(id)),
    ...(finishedAt && UNTIL_LOADED),
  });
}

/** Those whose jobs wait for a worker. */
export function useQueuedComponents({ id, status }: Run): string[] | undefined {
  return useQuery({
    queryKey: ['run', id, 'queued'],
    queryFn: async () =>
      (await all(bulkApi.jobs(id, { status: 'queued' }))).flatMap(({ component }) => component ?? []),
    enabled: status === 'planning' || status === 'applying',
    refetchInterval: QUEUE_POLL_MS,
  }).data;
}

/** Null if the round has no finished plan. Once it has one, that never changes. */
export function usePlan(run: Run, round: number): UseQueryResult<RoundPlan | null> {
  const isPlanning = round === run.rounds && ['queued', 'planning'].includes(run.status);
  return useQuery({
    queryKey: ['plan', run.id, round, isPlanning],
    queryFn: () => (isPlanning || round === 0 ? null : api.plan(run.id, round).catch(nullIfNotFound)),
    staleTime: 'static',
    ...UNTIL_LOADED,
  });
}

function nullIfNotFound(error: unknown): null {
  if (isProblem(error, 'not_found')) return null;
  throw error;
}
