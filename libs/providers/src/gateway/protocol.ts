/** The calls that the gateway tells apart, in each version of the plugin protocol. `deferral.ts` has some more. */
export const PROTOCOLS = {
  5: {
    schema: '/tfplugin5.Provider/GetSchema',
    identities: '/tfplugin5.Provider/GetResourceIdentitySchemas',
    validate: '/tfplugin5.Provider/PrepareProviderConfig',
    configure: '/tfplugin5.Provider/Configure',
    stop: '/tfplugin5.Provider/Stop',
  },
  6: {
    schema: '/tfplugin6.Provider/GetProviderSchema',
    identities: '/tfplugin6.Provider/GetResourceIdentitySchemas',
    validate: '/tfplugin6.Provider/ValidateProviderConfig',
    configure: '/tfplugin6.Provider/ConfigureProvider',
    stop: '/tfplugin6.Provider/StopProvider',
  },
} as const;

export type Protocol = keyof typeof PROTOCOLS;

/** The services of go-plugin, the library that carries the protocol. */
export const PLUGIN = {
  prefix: '/plugin.',
  output: '/plugin.GRPCStdio/StreamStdio',
  shutdown: '/plugin.GRPCController/Shutdown',
} as const;

/** What an engine tells a provider that it starts. The cookie is a public constant. */
export const HANDSHAKE_VARIABLES = {
  TF_PLUGIN_MAGIC_COOKIE: 'd602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2',
  PLUGIN_PROTOCOL_VERSIONS: Object.keys(PROTOCOLS).join(),
};

/** Reads the first line that a provider prints. */
export function parseHandshake(line: string): { protocol: Protocol; socket: string } | undefined {
  const [, protocol, socket] = /^1\|([56])\|unix\|([^|]+)\|grpc\b/.exec(line) ?? [];
  return socket ? { protocol: Number(protocol) as Protocol, socket } : undefined;
}
