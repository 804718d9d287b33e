import path from 'node:path';
import { OWN_PID, type ProviderHost, type ResourceKind, type ResourceSchema } from '#engine';
import type { ProvidedProvider } from '../provider-store.js';
import { Endpoint } from './endpoint.js';
import type { ProviderEnvironment } from './provider-process.js';
import type { Answers } from './schema.js';
import type { PassedValidations } from './validations.js';

export interface ServedProvider {
  provider: ProvidedProvider;
  answers: Answers;
}

/** Answers one job's schema calls from the cache, and relays its other calls to providers that it starts. */
export class Gateway implements ProviderHost {
  private constructor(
    private readonly endpoints: Endpoint[],
    private readonly environment: ProviderEnvironment,
  ) {}

  /** The gateway removes the folder of sockets when it is closed. */
  static async open(
    served: readonly ServedProvider[],
    environment: ProviderEnvironment,
    validations: PassedValidations,
  ): Promise<Gateway> {
    const endpoints = served.map(({ provider, answers }, index) => {
      const socket = path.join(environment.sockets.shared, `g${index}`);
      return new Endpoint(provider, answers, socket, environment, validations);
    });
    const gateway = new Gateway(endpoints, environment);
    try {
      for (const endpoint of endpoints) await endpoint.listen();
      return gateway;
    } catch (error) {
      gateway.close();
      throw error;
    }
  }

  get variables(): Record<string, string> {
    const entries = this.endpoints.map(({ provider, answers, socket }) => [
      provider.address,
      // With `Test` the engine does not try to end that process. It watches it, so it must be one that it can see.
      {
        Protocol: 'grpc',
        ProtocolVersion: answers.protocol,
        Pid: OWN_PID,
        Test: true,
        Addr: { Network: 'unix', String: socket },
      },
    ]);
    return { TF_REATTACH_PROVIDERS: JSON.stringify(Object.fromEntries(entries)).replaceAll(`"${OWN_PID}"`, OWN_PID) };
  }

  schemaOf({ provider, mode, type }: ResourceKind): ResourceSchema | undefined {
    return this.endpoints.find((endpoint) => endpoint.provider.address === provider)?.resources.schemaOf(mode, type);
  }

  startProcesses(allowDeferral: boolean): void {
    for (const endpoint of this.endpoints) {
      endpoint.allowsDeferral = allowDeferral;
      endpoint.startProcess();
    }
  }

  async endProcesses(atOnce: boolean): Promise<void> {
    await Promise.all(this.endpoints.map((endpoint) => endpoint.endProcesses(atOnce)));
  }

  close(): void {
    for (const endpoint of this.endpoints) endpoint.close();
    this.environment.sockets[Symbol.dispose]();
  }
}
